// The plots as controls: click or drag moves the window, the wheel resizes it, hover names a row.
import { send } from "./controls.js";
import { on, tip } from "./dom.js";
import { edit, present } from "./flow.js";
import { paint, painted } from "./paint.js";
import { post } from "./server.js";

const HOVER_REACH = 9; // pixels
const PICK_REACH = 30;
/** @type {Record<string, number[]>} */
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
/** @type {Record<string, number>} */
const RESIZES = { "+": 0.15, "=": 0.15, "-": -0.15 };

/** @typedef {{canvas: HTMLCanvasElement, picture: Picture, box: Box}} Plot */
/** @type {(Plot & {corner: number[] | null, opposite: number[]}) | null} */
let drag = null;
let hovering = 0;

/** @returns {Plot | null} */
function plotAt(/** @type {Element} */ target, selector = "canvas") {
  const { picture, box } = (target.matches(selector) && painted(target)) || {};
  return picture && box ? { canvas: /** @type {HTMLCanvasElement} */ (target), picture, box } : null;
}

/**
 * @param {Plot} plot
 * @param {MouseEvent} event
 */
function place({ canvas, box }, event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [(event.clientX - left - box.left) / box.width, 1 - (event.clientY - top - box.top) / box.height];
}

/**
 * In pixels, from the mouse to the nth of some places.
 * @param {Plot} plot
 * @param {MouseEvent} event
 */
function distances(plot, event) {
  const [[x, y], { width, height }] = [place(plot, event), plot.box];
  return (/** @type {ArrayLike<number>} */ places, n = 0) =>
    Math.hypot((places[2 * n] - x) * width, (places[2 * n + 1] - y) * height);
}

function follow(/** @type {MouseEvent} */ event) {
  if (!drag) return;
  const box = painted(drag.canvas)?.box ?? drag.box;
  drag.opposite = place({ ...drag, box }, event).map((share) => Math.min(1, Math.max(0, share)));
  if (!drag.corner) return edit({ name: "move", tab: "explore", value: drag.opposite });
  const [[x0, y0], [x1, y1]] = [drag.corner, drag.opposite];
  const outline = { places: [x0, y0, x1, y0, x1, y1, x0, y1, x0, y0], style: "logged", opacity: 1 };
  paint(drag.canvas, { ...drag.picture, marks: [...drag.picture.marks, outline] });
}

/**
 * @param {Element} target
 * @param {MouseEvent} event
 */
async function hover(target, event) {
  const [plot, mine] = [plotAt(target), hovering];
  if (!plot?.picture.dots) return;
  const [{ places, opacity, rows }, distance] = [plot.picture.dots, distances(plot, event)];
  let [best, least] = [-1, HOVER_REACH];
  for (let n = 0; n < rows.length; n++) {
    const away = distance(places, n) + 4 * (1 - opacity[n]);
    if (away < least) [best, least] = [n, away];
  }
  if (best < 0) return;
  const { lines } = await (
    await post("row", { source: present().view?.source, row: rows[best] }, () => mine === hovering)
  ).json();
  if (mine === hovering) tip(lines.join("\n"), event.clientX + 14, event.clientY + 14);
}

on("pointerdown", (event, target) => {
  const plot = plotAt(target, "[data-moves]");
  if (!plot || event.button) return;
  const at = place(plot, event);
  if (at.some((share) => share < 0 || share > 1)) return;
  drag = { ...plot, corner: event.shiftKey ? at : null, opposite: at };
  target.setPointerCapture(event.pointerId);
  follow(event);
});

on("click", (event, target) => {
  const plot = plotAt(target, "canvas[data-edit]");
  if (!plot) return;
  const distance = distances(plot, event);
  const near = plot.picture.marks.filter(({ pick, places }) => pick != null && distance(places) < PICK_REACH);
  const [nearest] = near.sort((a, b) => distance(a.places) - distance(b.places));
  if (nearest) send(target, nearest.pick);
});

on("pointermove", (event, target) => {
  clearTimeout(hovering);
  hovering = 0;
  if (document.getElementById("tooltip")?.style.display) tip("");
  if (drag) follow(event);
  else if (painted(target)) hovering = setTimeout(() => hover(target, event).catch(() => {}), 60);
});

for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
  on(type, () => {
    if (drag?.corner) {
      const { canvas, picture, corner, opposite } = drag;
      const box = corner.map((share, k) => [share, opposite[k]]);
      paint(canvas, picture);
      if (box.every(([a, b]) => Math.abs(a - b) > 0.01)) edit({ name: "box", tab: "explore", value: box });
    }
    drag = null;
  });
}

on(
  "wheel",
  (event, target) => {
    if (!plotAt(target, "[data-moves]")) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 33 : 1);
    edit({ name: event.ctrlKey ? "zoom" : "grow", tab: "explore", value: pixels / 700 });
  },
  { passive: false },
);

on("keydown", (event, target) => {
  const plot = plotAt(target, "[data-moves]");
  if (!plot || event.ctrlKey || event.metaKey) return;
  if (RESIZES[event.key]) return edit({ name: "grow", tab: "explore", value: RESIZES[event.key] });
  const center = plot.picture.marks.find((mark) => mark.text === "+")?.places;
  if (!NUDGES[event.key] || !center) return;
  event.preventDefault();
  edit({ name: "move", tab: "explore", value: NUDGES[event.key].map((way, k) => center[k] + way / 50) });
});
