// The Export menu: files from the server, figures from the page, and text for the clipboard.
import { actions, byId, on, say } from "./dom.js";
import { edit, isEstimate, rested } from "./flow.js";
import { painted, printed } from "./paint.js";
import { announce, Failure, post } from "./server.js";
import { SvgPen } from "./svg-pen.js";

const PRINT_DENSITY = 4; // about 400 dots per inch at the size on screen

/** @typedef {HTMLElement & Figure} Drawing a canvas, or a Plotly chart */

/**
 * @param {Blob} blob
 * @param {string} name
 */
function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

const isOnShow = (/** @type {Drawing} */ figure) =>
  figure.checkVisibility({ visibilityProperty: true }) && !figure.closest(".undetailed .details");

/**
 * @param {Drawing} figure
 * @param {string} form
 */
async function imageOf(figure, form) {
  await rested();
  if (!isOnShow(figure)) throw new Failure("That figure is no longer on show.", "input");
  if (figure.closest("#explore-tab") && isEstimate()) {
    throw new Failure("This picture is still an estimate. Export it once it is exact.", "input");
  }
  if (figure instanceof HTMLCanvasElement) return printed(figure, PRINT_DENSITY, form === "svg" ? new SvgPen() : null);
  const layout = { ...figure.layout, paper_bgcolor: "white" };
  const size = { width: figure.clientWidth, height: figure.clientHeight, scale: form === "png" ? PRINT_DENSITY : 1 };
  const [kind, content] = (await Plotly.toImage({ data: figure.data, layout }, { format: form, ...size })).split(
    /,(.*)/s,
  );
  return new Blob([
    kind.endsWith("base64")
      ? Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0))
      : decodeURIComponent(content),
  ]);
}

function figureLine(/** @type {Drawing} */ figure) {
  const nameOf = () =>
    (painted(figure)?.picture.title || figure.ariaLabel || figure.layout.meta).split(/[.·(]/)[0].trim();
  const buttons = ["png", "svg"].map((form) =>
    Object.assign(document.createElement("button"), {
      textContent: form.toUpperCase(),
      ariaLabel: `${nameOf()} as ${form.toUpperCase()}`,
      onclick: () => imageOf(figure, form).then((image) => save(image, `${nameOf()}.${form}`), announce),
    }),
  );
  const line = document.createElement("div");
  line.append(Object.assign(document.createElement("span"), { textContent: nameOf() }), ...buttons);
  return line;
}

function listFigures() {
  byId("copied").hidden = true;
  const figures = /** @type {Drawing[]} */ ([
    ...document.querySelectorAll(".screen.shown :is(canvas:not([aria-hidden]), .js-plotly-plot)"),
  ]);
  const drawn = figures.filter((figure) => isOnShow(figure) && (figure.data?.length || painted(figure)));
  byId("figure-list").replaceChildren(...drawn.map(figureLine));
}
on("beforetoggle", ({ newState }, menu) => menu.id === "export-menu" && newState === "open" && listFigures(), {
  capture: true,
});

const exported = async (/** @type {string} */ name) => post(`export/${name}`, await rested());

actions.download = async (name) => {
  const response = await exported(name);
  save(await response.blob(), decodeURIComponent(response.headers.get("GW-Name") ?? name));
};

actions.downloadLog = async (value) => {
  const { name, ...asked } = JSON.parse(value);
  save(await (await post("own-log", asked)).blob(), `${name} log.${asked.form}`);
};

/** The text is shown too, since a browser may keep the clipboard from the page. */
function copy(/** @type {string} */ text) {
  Object.assign(byId("copied"), { value: text, hidden: false }).select();
  navigator.clipboard?.writeText(text).then(
    () => say("Copied."),
    () => {},
  );
}

actions.copyLink = async () =>
  copy(`${location.href.split("#")[0]}#view=${encodeURIComponent(await (await exported("view")).text())}`);
actions.copyPython = async () => copy(await (await exported("python")).text());

/** @returns {View | null} */
export function linkedView() {
  const [, text] = location.hash.split("#view=");
  if (!text) return null;
  history.replaceState(null, "", location.pathname);
  try {
    return JSON.parse(decodeURIComponent(text));
  } catch {
    say("That link is damaged or cut short.", true);
    return null;
  }
}

on("hashchange", () => {
  const view = linkedView();
  if (view) edit({ name: "show", value: view });
});
