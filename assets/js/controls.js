// From the events of controls to edits and actions.
import { actions, all, on } from "./dom.js";
import { typing } from "./draw.js";
import { edit, present, redraw, turnTo } from "./flow.js";
import { announce, counted } from "./server.js";

const SWEEP_TIME = 6000; // ms
const SWEEP_REACH = 0.7; // the ends of an axis hold almost no rows

/**
 * @param {HTMLElement} control
 * @param {unknown} value
 */
export function send(control, value) {
  const { edit: name = "", index = 0 } = control.dataset;
  const tab = control.closest(".screen")?.id.replace("-tab", "") ?? present().tab;
  edit({ name, tab, index: Number(index), value }, { control });
}

on("input", (_, control) => {
  if (!control.dataset.edit) return;
  if (control.type === "text") typing.add(control);
  else if (control.type === "checkbox") send(control, control.checked);
  else send(control, control.type === "range" ? control.valueAsNumber : control.value);
});
on("change", (_, control) => typing.delete(control) && send(control, control.value));
on("focusout", (_, control) => typing.delete(control));

on("click", (_, target) => {
  const button = target.closest("button");
  if (!button) return;
  const { tab, do: action, edit: name, value = "" } = button.dataset;
  if (name) send(button, JSON.parse(value || "null"));
  if (tab) turnTo(tab);
  if (action) counted((async () => actions[action](value, button))()).catch(announce);
});

// In a box with unsent typing, Ctrl+Z is the box's own. Once a value is sent, it undoes the window, and the box follows.
on("keydown", (event, target) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || (key !== "y" && key !== "z") || present().tab !== "explore") return;
  if (typing.has(target) || target.matches("textarea, input[type=text]:not([data-edit])")) return;
  event.preventDefault();
  actions[key === "y" || event.shiftKey ? "redo" : "undo"]("", target);
});

actions.retry = redraw;

/** @type {Element | null} */
let sweeping = null;

// Plays a slider from end to end, or stops it.
actions.sweep = (_, button) => {
  const [[slider], start] = [all("input", button.parentElement ?? button), performance.now()];
  sweeping = sweeping === slider ? null : slider;
  const step = () => {
    const share = (performance.now() - start) / SWEEP_TIME;
    const playing = sweeping === slider && share < 1 && slider.checkVisibility();
    button.textContent = playing ? "■" : "▶";
    if (playing) {
      slider.valueAsNumber = SWEEP_REACH * Number(slider.max) * (2 * share - 1);
      send(slider, slider.valueAsNumber);
      requestAnimationFrame(step);
    } else if (sweeping === slider) sweeping = null;
  };
  step();
};
