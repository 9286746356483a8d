// Small helpers for the page's elements, and its messages.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @param {string} selector
 * @param {ParentNode} root
 */
export const all = (selector, root = document) =>
  /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll(selector)]);

/**
 * Listens on the whole page, so that elements can come and go.
 * @template {keyof WindowEventMap} Type
 * @param {Type} type
 * @param {(event: WindowEventMap[Type], target: HTMLInputElement) => unknown} listener
 * @param {AddEventListenerOptions} options
 */
export function on(type, listener, options = {}) {
  const targetOf = (/** @type {Event} */ { target }) => (target instanceof Element ? target : document.body);
  addEventListener(type, (event) => listener(event, /** @type {HTMLInputElement} */ (targetOf(event))), options);
}

/**
 * What a button with `data-do` runs. It gets its `data-value`, and itself. Its errors are announced.
 * @type {Record<string, (value: string, button: HTMLElement) => unknown>}
 */
export const actions = {};

/** @param {number} time in ms */
export const pause = (time) => new Promise((done) => setTimeout(done, time));

/**
 * @param {unknown} first
 * @param {unknown} second
 */
export const same = (first, second) => JSON.stringify(first) === JSON.stringify(second);

/** @param {string} key */
export const recalled = (key) => JSON.parse(sessionStorage.getItem(key) ?? "null");

let fading = 0;

/** @param {string} text */
export function say(text, error = false) {
  const toast = Object.assign(byId("toast"), { textContent: text, className: error ? "shown error" : "shown" });
  clearTimeout(fading);
  fading = setTimeout(() => toast.removeAttribute("class"), error ? 12000 : 4000);
}

/** @param {string} text */
export function tip(text, left = 0, top = 0) {
  const box = Object.assign(byId("tooltip"), { textContent: text });
  box.style.display = text && "block";
  if (!text) return;
  box.style.left = `${Math.min(left, innerWidth - box.offsetWidth - 8)}px`;
  box.style.top = `${Math.min(top, innerHeight - box.offsetHeight - 8)}px`;
}
