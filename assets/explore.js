// The Explore tab's view: sends edits, keeps the history, and tells Dash the view once the mouse rests.
"use strict";
{
  const REST = 160; // ms without an edit that end a gesture
  const SUMMED = new Set(["grow", "zoom"]); // these add up while they wait; a slider's latest value replaces the rest
  const history = []; // views; `step` is the one on show
  let step = -1;
  let settled = null;
  const waiting = [];
  let latest = null;
  let resting;
  let pressed = false;
  let working; // the control behind the latest edit

  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

  const gate = new gw.Gate(
    "explore",
    () => waiting.length && { view: latest?.view, edits: waiting.splice(0).filter((edit) => edit.name !== "repaint") },
    (frame, request) => {
      if (frame) show(frame);
      else if (!latest && request.edits[0]?.name === "show") gw.edit({ name: "open", value: gw.start });
      else if (!latest) gw.turnTo("data");
      rest();
    },
  );

  function show(frame) {
    const reopened = !same(frame.view.source, latest?.view.source);
    latest = frame;
    gw.showFrame(frame);
    gw.showControls("explore", frame.controls, (pressed || waiting.length) && working);
    showBands();
    if (reopened) (settle(), gw.turnTo());
    window.dispatchEvent(new CustomEvent("gw:frame", { detail: frame.view }));
  }

  function showBands() {
    document.querySelectorAll("#column-controls .column").forEach((column, j) => {
      const band = latest.bands[j];
      const histogram = column.querySelector(".histogram");
      column.classList.toggle("ignored", !band);
      histogram.style.setProperty("--at", `${100 * (band?.[0] ?? 0.5)}%`);
      histogram.style.setProperty("--width", `${100 * (band?.[1] ?? 100)}%`);
    });
  }

  function rest() {
    clearTimeout(resting);
    resting = setTimeout(() => pressed || gate.busy || settle(), REST);
  }

  function settle() {
    document.body.classList.remove("moving");
    if (!latest) return;
    const { view, controls } = latest;
    const reopened = !same(view.source, settled?.source);
    if (!gate.busy) remember(view);
    if (!same(view, settled)) {
      settled = view;
      sessionStorage.setItem(gw.memory, JSON.stringify(view));
      gw.set("view", { data: view });
    }
    if (reopened) gw.set("source", { data: view.source });
    if (!gate.busy) gw.showControls("explore", controls);
    document.getElementById("undo").disabled = step < 1;
    document.getElementById("redo").disabled = step === history.length - 1;
  }

  function remember(view) {
    if (!same(view, history[step])) history.splice(++step, Infinity, view);
  }

  function travel(steps) {
    if (!gate.busy) settle();
    if (history[step + steps]) gw.edit({ name: "show", value: history[(step += steps)] });
  }

  gw.edit = gw.editors.explore = (edit, control) => {
    working = control;
    const last = waiting.at(-1);
    const continues = last?.name === edit.name && last.index === edit.index && edit.value != null;
    if (continues) last.value = SUMMED.has(edit.name) ? last.value + edit.value : edit.value;
    else waiting.push(edit);
    document.body.classList.add("moving");
    gate.run();
  };

  gw.restedView = async () => {
    while (gate.busy) await new Promise(requestAnimationFrame);
    return latest.view;
  };
  gw.view = () => latest?.view;
  gw.undo = () => travel(-1);
  gw.redo = () => travel(1);

  addEventListener("pointerdown", () => (settle(), (pressed = true)), true);
  for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, () => ((pressed = false), rest()));
}
