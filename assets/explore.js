// The Explore tab's view: sends edits, keeps the history, and draws the details once the mouse rests.
"use strict";
{
  const REST = 160; // ms without an edit that end a gesture
  const FRAME_TIME = 20; // ms; after a slower exact frame, a gesture asks for estimates
  const GESTURES = new Set(["center", "width", "size", "tilt", "fade", "move", "grow", "zoom", "ride"]);
  const SUMMED = new Set(["grow", "zoom"]); // these add up while they wait; a slider's latest value replaces the rest
  const history = []; // views; `step` is the one on show
  let step = -1;
  let detailed; // the view that the details show
  const waiting = [];
  let latest = null;
  let resting;
  let pressed = false;
  let gesture = false;
  let slow = false;
  let refining = null; // the estimate whose exact frame is on its way
  let working; // the control behind the latest edit

  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

  const gate = new gw.Gate(
    "explore",
    () =>
      waiting.length && {
        view: latest?.view,
        edits: waiting.splice(0).filter((edit) => edit.name !== "repaint"),
        estimated: latest?.estimate,
        pace: gesture && slow ? "hurried" : "usual",
      },
    (frame, request, error) => {
      if (frame && !frame.estimate) slow = performance.now() - gate.started > FRAME_TIME;
      if (frame) show(frame);
      else if (waiting.length) return;
      else if (!latest && request.edits[0]?.name === "show") (gw.say(error.message, true), gw.edit({ name: "open", value: gw.start }));
      else if (!latest) gw.turnTo("data");
      rest();
    },
    () => !waiting.some((edit) => edit.name === "open" || edit.name === "show"),
  );

  const undetailed = []; // at most one view
  const details = new gw.Gate("details", () => undetailed.pop(), (frame) => frame && gw.showFrame(frame));

  function show(frame) {
    const reopened = !same(frame.view.source, latest?.view.source);
    latest = frame;
    document.body.classList.toggle("estimate", frame.estimate);
    gw.showFrame(frame);
    gw.showControls("explore", frame.controls, (pressed || waiting.length) && working);
    showBands();
    if (reopened) (settle(), gw.reopened(), gw.openLog());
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
    resting = setTimeout(() => pressed || gate.busy || (settle(), refine()), REST);
  }

  // Outside the gate, so that the window can move on while a table in blocks is read.
  async function refine() {
    if (!latest?.estimate || refining === latest) return;
    const estimate = (refining = latest);
    const wanted = () => latest === estimate && !gate.busy;
    try {
      const frame = await gw.counted(gw.fetchFrame("explore", { view: estimate.view, pace: "exact" }, wanted));
      if (wanted()) (show(frame), settle());
    } catch (error) {
      if (wanted()) gw.say(error.message, error.message !== STOPPED);
    }
    if (refining === estimate) refining = null;
  }

  function settle() {
    document.body.classList.remove("moving");
    if (!latest) return;
    const { view, controls } = latest;
    if (!gate.busy) remember(view);
    sessionStorage.setItem(gw.memory, JSON.stringify(view));
    if (!latest.estimate && !same(view, detailed)) (undetailed[0] = detailed = view), details.run();
    if (!gate.busy) gw.showControls("explore", controls);
    document.getElementById("undo").disabled = step < 1;
    document.getElementById("redo").disabled = step === history.length - 1;
  }

  function remember(view) {
    if (same(view, history[step])) return;
    const untouched = !same(view.source, history[step]?.source);
    history.splice(++step, Infinity, view);
    // The view that the page opened on is nobody's work yet.
    if (step) gw.counted(gw.post(untouched ? "visit?untouched" : "visit", view).catch(() => {}));
  }

  function travel(steps) {
    if (!gate.busy) settle();
    if (history[step + steps]) gw.edit({ name: "show", value: history[(step += steps)] });
  }

  gw.edit = gw.editors.explore = (edit, control) => {
    working = control;
    gesture = GESTURES.has(edit.name) && document.body.classList.contains("moving"); // a single step is exact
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
  gw.isEstimate = () => latest?.estimate;
  gw.view = () => latest?.view;
  gw.undo = () => travel(-1);
  gw.redo = () => travel(1);

  addEventListener("pointerdown", () => (settle(), (pressed = true)), true);
  for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, () => ((pressed = false), rest()));
}
