// What follows once the window rests: the exact frame, the details, the history, and the memory of recent work.
import { actions, all, byId, on, same } from "./dom.js";
import { showFrame } from "./draw.js";
import { edit, flow, isBusy, isEstimate, present, refine } from "./flow.js";
import { announce, counted, fetchFrame, post } from "./server.js";

const REST = 160; // ms without an edit that end a gesture
const { classList } = document.body;
/** @type {View[]} */
const history = [];
let step = -1; // the view on show
let resting = 0;
let pressed = false;
let worked = false; // on a view that is not yet kept
/** @type {View | null} */
let detailed = null;
/** @type {View | null} */
let refined = null;

/** The page's key in the tab's storage. A reload returns to it, unless the server now opens another file. */
export const memory = () => `gw-page ${JSON.parse(byId("app").dataset.start ?? "").dataset}`;

function showBands(/** @type {Frame["bands"]} */ bands) {
  for (const [j, column] of all("#column-controls .column").entries()) {
    const [{ style }] = all(".histogram", column);
    column.classList.toggle("ignored", !bands[j]);
    style.setProperty("--at", `${100 * (bands[j]?.[0] ?? 0.5)}%`);
    style.setProperty("--width", `${100 * (bands[j]?.[1] ?? 100)}%`);
  }
}

function remember() {
  const { view } = present();
  if (!view) return;
  sessionStorage.setItem(memory(), JSON.stringify(present()));
  if (worked) counted(post("visit", view)).catch(() => {});
  worked = false;
  if (history[step] && history[step].source.dataset !== view.source.dataset) step = -1; // undo never leaves a data set
  if (!isBusy() && !same(view, history[step])) history.splice(++step, Infinity, view);
  byId("undo").disabled = step < 1;
  byId("redo").disabled = step === history.length - 1;
}

async function showDetails(/** @type {View} */ view) {
  const wanted = () => same(view, present().view);
  detailed = view;
  try {
    const frame = await counted(fetchFrame("details", view, wanted));
    if (!wanted()) return;
    showFrame(frame);
    classList.remove("undetailed");
  } catch (error) {
    if (wanted()) announce(error);
  }
}

function settle() {
  classList.remove("moving", "gesture");
  remember();
  const { view, tab } = present();
  if (!view || tab !== "explore" || !byId("explore-tab").classList.contains("ready")) return;
  if (!isEstimate()) {
    if (!same(view, detailed)) showDetails(view);
  } else if (refined !== view) {
    refined = view;
    refine().catch((error) => {
      if (error.code === "abandoned") refined = null;
      announce(error);
    });
  }
}

function rest() {
  clearTimeout(resting);
  classList.add("moving");
  resting = setTimeout(() => pressed || isBusy() || settle(), REST);
}

flow.addEventListener("frame", (event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  worked ||= Boolean(detail.worked);
  if (detailed && !same(detailed, present().view)) {
    detailed = null;
    classList.add("undetailed");
  }
  if (detail.tab !== "explore") return;
  classList.toggle("estimate", detail.frame.estimate);
  showBands(detail.frame.bands);
});
flow.addEventListener("edit", (event) => {
  // A single step is exact.
  const continues = /slide|wheel/.test(/** @type {CustomEvent} */ (event).detail) && classList.contains("moving");
  classList.toggle("gesture", continues);
  classList.add("moving");
});
flow.addEventListener("leaving", remember);
flow.addEventListener("idle", rest);
on("pagehide", remember);

function travel(/** @type {number} */ steps) {
  if (present().tab !== "explore") return;
  remember();
  if (!history[step + steps]) return;
  const value = history[step + steps];
  edit({ name: "show", value });
  step += steps;
}
actions.undo = () => travel(-1);
actions.redo = () => travel(1);

on(
  "pointerdown",
  (_, target) => {
    remember();
    classList.remove("moving");
    pressed = target.matches("input[type=range], canvas");
  },
  { capture: true },
);
for (const type of /** @type {const} */ (["pointerup", "pointercancel", "blur"])) {
  on(type, () => {
    pressed = false;
    rest();
  });
}
