// Puts a frame on the page.
import { all, byId } from "./dom.js";
import { paint } from "./paint.js";

/** @type {WeakMap<Element, string>} what each panel and figure shows, so that an unchanged one is left alone */
const shown = new WeakMap();
/** @type {WeakSet<Element>} text boxes with typing that has not been sent */
export const typing = new WeakSet();

/**
 * @param {Described} described
 * @returns {string | HTMLElement}
 */
function build(described) {
  if (typeof described === "string") return described;
  const [tag, attributes, children] = described;
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.map(build));
  return element;
}

/**
 * @param {string} id
 * @param {Described[]} children
 */
export function showPanel(id, children) {
  const [panel, described] = [byId(id), JSON.stringify(children)];
  if (shown.get(panel) === described) return;
  const focused = panel.contains(document.activeElement) && document.activeElement?.ariaLabel;
  shown.set(panel, described);
  panel.replaceChildren(...children.map(build));
  if (focused)
    all("[aria-label]", panel)
      .find((control) => control.ariaLabel === focused)
      ?.focus();
}

/**
 * @param {string} id
 * @param {Figure | null} figure
 */
function showFigure(id, figure) {
  const [slot, described] = [byId(id), JSON.stringify(figure)];
  slot.hidden = !figure;
  if (!figure) return;
  slot.style.height = figure.layout.height ? `${figure.layout.height}px` : "";
  const props = { id: `${id}-graph`, figure, config: JSON.parse(slot.dataset.config ?? ""), style: { height: "100%" } };
  const graph = { namespace: "dash_core_components", type: "Graph", props };
  if (!shown.has(slot)) dash_clientside.set_props(id, { children: graph });
  else if (shown.get(slot) !== described) dash_clientside.set_props(props.id, { figure });
  shown.set(slot, described);
}

/** @param {Frame} frame */
export function showFrame(frame) {
  for (const [id, children] of Object.entries(frame.panels)) showPanel(id, children);
  for (const [id, picture] of Object.entries(frame.pictures)) paint(document.querySelector(`canvas#${id}`), picture);
  for (const [id, figure] of Object.entries(frame.figures)) showFigure(id, figure);
  for (const [id, text] of Object.entries(frame.text)) {
    const element = document.getElementById(id);
    if (element && element.textContent !== text) element.textContent = text;
  }
}

/**
 * A control that the user is working is left alone, or it would jump back to a value from an earlier frame.
 * @param {string} tab
 * @param {Frame["controls"]} values
 * @param {(control: Element) => boolean} inUse
 */
export function showControls(tab, values, inUse) {
  for (const control of all(`#${tab}-tab :is(input, select)[data-edit]`)) {
    const value = values[`${control.dataset.edit} ${control.dataset.index}`];
    if (value === undefined || inUse(control) || typing.has(control)) continue;
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== String(value)) control.value = String(value);
  }
}
