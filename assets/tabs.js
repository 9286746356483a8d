// The tabs other than Explore: each keeps a small state here, and the server draws the rest from it.
"use strict";
{
  const SWEEP_TIME = 6000; // ms
  const SWEEP_REACH = 0.7; // the ends of an axis hold almost no rows
  const tabs = {};
  let current;
  const sourceOnShow = () => JSON.stringify(gw.view()?.source ?? gw.start);

  function liveTab(name) {
    const panel = document.getElementById(`${name}-tab`);
    const tab = { state: {}, good: {}, source: null, stale: false, edits: [] };
    const cover = (text) => panel.querySelectorAll(".cover span").forEach((span) => (span.textContent = text));
    const next = () => tab.stale && ((tab.stale = false), { source: JSON.parse(tab.source), state: { ...tab.state, edits: tab.edits.splice(0) } });
    const gate = new gw.Gate(name, next, (frame, request, error) => {
      if (JSON.stringify(request.source) !== tab.source) return;
      if (!frame) {
        tab.state = { ...tab.good };
        panel.classList.add("failed");
        cover(error.message);
        panel.classList.toggle("refused", Boolean(error.refused));
        return panel.querySelector(".cover") && !panel.classList.contains("ready");
      }
      tab.good = { ...request.state, ...frame.state, edits: [] };
      Object.assign(tab.state, frame.state);
      panel.classList.add("ready");
      gw.showFrame(frame);
      gw.showControls(name, frame.controls, tab.stale && tab.working);
      window.dispatchEvent(new CustomEvent("gw:frame", { detail: request.state }));
    }, (request) => JSON.stringify(request.source) === sourceOnShow());

    tab.refresh = (changes) => {
      const source = sourceOnShow();
      if (source !== tab.source) {
        Object.assign(tab, { source, state: {}, good: {} });
        panel.classList.remove("ready");
      }
      cover("Working…");
      panel.classList.remove("failed");
      Object.assign(tab.state, changes);
      tab.stale = true;
      gate.run();
    };

    gw.editors[name] = ({ name: field, index, value }, control) => {
      tab.working = control;
      if (name === "data" || name === "start") tab.edits.push({ name: field, index, value }); // only the server can apply these
      else if ("each" in control.dataset) tab.state[field] = { ...tab.state[field], [index]: value };
      else if (field === "many") Object.assign(tab.state, value);
      else if (field !== "retry") tab.state[field] = value;
      tab.refresh();
    };
    return tab;
  }

  gw.turnTo = (name = current, changes = {}) => {
    current = name;
    document.querySelectorAll(".screen").forEach((panel) => panel.classList.toggle("shown", panel.id === `${name}-tab`));
    document.querySelectorAll("nav button").forEach((button) => (button.ariaCurrent = button.dataset.tab === name));
    if (name !== "explore") (tabs[name] ??= liveTab(name)).refresh(name === "compare" ? { view: gw.view() } : changes);
  };

  // A draft belongs to the table that it was begun on.
  gw.reopened = () => {
    if (tabs.data && current !== "data") tabs.data.source = null;
    gw.turnTo();
  };

  gw.holeHere = () => {
    gw.turnTo("holes", { near: gw.view(), selected: 0, fade: {} });
  };

  // Plays a slider from end to end, or stops it.
  let sweeping = null;
  gw.sweep = (button) => {
    const slider = button.parentElement.querySelector("input");
    sweeping = sweeping === slider ? null : slider;
    const start = performance.now();
    const step = () => {
      const share = (performance.now() - start) / SWEEP_TIME;
      const playing = sweeping === slider && share < 1 && slider.checkVisibility();
      button.textContent = playing ? "■" : "▶";
      if (!playing) return void (sweeping = sweeping === slider ? null : sweeping);
      slider.value = SWEEP_REACH * slider.max * (2 * share - 1);
      gw.send(slider, slider.valueAsNumber);
      requestAnimationFrame(step);
    };
    step();
  };

  gw.open = (button) => {
    gw.turnTo("explore");
    gw.edit({ name: "open", value: JSON.parse(button.dataset.value) });
  };

  gw.visit = (button) => {
    gw.turnTo("explore");
    gw.edit({ name: "show", value: JSON.parse(button.dataset.value) });
  };
}
