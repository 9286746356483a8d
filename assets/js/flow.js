// The page's one state, and the one way that it changes: edits go to the server with the state, and the new state
// comes back with its frame. One request is in flight at a time. If it fails, the state and its controls stay as they were.
import { all, byId, on, same } from "./dom.js";
import { showControls, showFrame } from "./draw.js";
import { announce, counted, Failure, fetchFrame } from "./server.js";

const FRAME_TIME = 20; // ms; after a slower exact frame, a gesture asks for estimates
const OPENINGS = ["open", "explore"]; // the view that these give is nobody's work yet
const SLOW_TIME = 300; // ms, after which what is on show is dimmed

/** @typedef {Edit & {tab: string, control?: Element, quiet: boolean, done: (failure: Failure | null) => void}} Waiting */
/** @typedef {{tab: string, edits: Waiting[], draw: boolean, abandoned: boolean}} Request */

/** @type {Page} */
let page = { tab: "explore", view: null };
/** @type {Waiting[]} */
const waiting = [];
/** @type {Request | null} */
let running = null;
/** @type {Promise<void> | null} */
let draining = null;
/** @type {Record<string, {key: string, frame: Frame}>} the last frame of each tab, and the state that it is of */
const drawn = {};
/** @type {Record<string, Record<string, string>>} by tab and edit, as in edits.py */
let motions = {};
/** @type {Element | null} */
let held = null; // the control under the pressed mouse
let stale = false; // the tab on show wants a frame, edits or not
let outdated = false; // Explore marks log entries, which have changed since it was drawn
let slow = false;
let quiet = false;

/** Its events are "frame", with a Frame's request as detail; "edit"; "leaving", before a journey or a turn; and "idle". */
export const flow = new EventTarget();
const tell = (/** @type {string} */ type, /** @type {unknown} */ detail = null) =>
  flow.dispatchEvent(new CustomEvent(type, { detail }));

export const present = () => page;
export const isBusy = () => draining !== null;
export const isEstimate = () => Boolean(drawn.explore?.frame.estimate);

/** While this is on, edits are nobody's work, and are not kept as recent. */
export function setQuiet(/** @type {boolean} */ wanted) {
  quiet = wanted;
}

/** The state once every edit so far has been applied, or has failed. */
export async function rested() {
  while (draining) await draining;
  return page;
}

/** All that a tab's frame depends on. */
function keyOf(/** @type {string} */ tab) {
  if (tab === "start") return "";
  return JSON.stringify([tab === "explore" || tab === "compare" ? page.view : page.view?.source, page[tab]]);
}

const isJourney = (/** @type {Waiting} */ edit) => motions[edit.tab][edit.name] === "journey";
const isFreshStart = (/** @type {Waiting} */ edit) => isJourney(edit) && edit.value != null;

/** A tab is covered unless what it has drawn is of the present state. */
function showTabs(/** @type {Failure | null} */ failure = null) {
  const travelling = [...(running?.edits ?? []), ...waiting].some(isJourney);
  for (const screen of all(".screen")) {
    const tab = screen.id.replace("-tab", "");
    screen.classList.toggle("shown", tab === page.tab);
    screen.classList.toggle("ready", tab === "start" || (tab === page.tab && drawn[tab]?.key === keyOf(tab)));
    screen.classList.toggle("travelling", travelling && tab === "explore");
    if (tab !== page.tab) continue;
    if ((screen.dataset.failure ?? "") !== (failure?.code ?? "")) screen.dataset.failure = failure?.code ?? "";
    const [status, words] = [all(".cover span", screen)[0], failure?.message ?? "Working…"];
    if (status.textContent !== words) status.textContent = words;
  }
  for (const button of all("nav button")) {
    const current = String(button.dataset.tab === page.tab);
    if (button.ariaCurrent !== current) button.ariaCurrent = current;
  }
}

function restoreControls() {
  const inUse = (/** @type {Element} */ control) =>
    control === held || waiting.some((edit) => edit.control === control);
  if (drawn[page.tab]) showControls(page.tab, drawn[page.tab].frame.controls, inUse);
}

/** Takes up a stored state. Nothing is shown of it until a journey has opened its view. */
export function begin(/** @type {Page} */ stored) {
  motions = JSON.parse(byId("app").dataset.motions ?? "");
  page = { ...stored, tab: stored.tab in motions ? stored.tab : "explore" };
}

/** Work for the tab that is left is given up. A journey goes on. */
export function turnTo(/** @type {string} */ tab) {
  tell("leaving");
  if (running && running.tab !== tab && !running.edits.some(isJourney)) running.abandoned = true;
  page = { ...page, tab };
  if (tab === "explore" && drawn.explore?.key === keyOf(tab) && !stale && !outdated) {
    showTabs();
    restoreControls();
    tell("idle");
  } else redraw();
}

/** For when something stored has changed. */
export function refresh() {
  outdated = true;
  redraw();
}

/** Asks for the frame of the tab on show. */
export function redraw() {
  stale = true;
  showTabs();
  run();
}

/**
 * A journey leads to another view, and then to the tab `destination`.
 * @param {Edit} wanted
 * @param {{control?: Element, destination?: string}} how
 * @returns {Promise<Failure | null>} null once it has been applied
 */
export function edit(wanted, { control, destination = "explore" } = {}) {
  const { promise, resolve } = Promise.withResolvers();
  const [next, last] = [{ tab: page.tab, index: 0, ...wanted, control, quiet, done: resolve }, waiting.at(-1)];
  const motion = motions[next.tab][next.name];
  if (last?.name === next.name && last.index === next.index && last.tab === next.tab && /slide|wheel/.test(motion)) {
    last.value = motion === "wheel" ? Number(last.value) + Number(next.value) : next.value;
    resolve(null);
  } else waiting.push(next);
  if (motion === "journey") {
    tell("leaving");
    if (running && (isFreshStart(next) || !running.edits.length)) running.abandoned = true;
    page = { ...page, tab: destination };
    showTabs();
  }
  tell("edit", motion);
  run();
  return promise;
}

function run() {
  if (draining) return;
  // After the present event, so that an edit and a turn by one click are both known.
  draining = counted(Promise.resolve().then(drain));
}

/** @returns {Request | null} */
function nextRequest() {
  if (!waiting.length && !stale) return null;
  if (waiting.length && isJourney(waiting[0])) {
    return { tab: "explore", edits: waiting.splice(0, 1), draw: true, abandoned: waiting.some(isFreshStart) };
  }
  const edits = waiting.splice(0, waiting.some(isJourney) ? waiting.findIndex(isJourney) : waiting.length);
  const draw = !waiting.length && edits.every(({ tab }) => tab === page.tab);
  stale = !draw;
  return { tab: page.tab, edits, draw, abandoned: waiting.some(isFreshStart) };
}

async function drain() {
  try {
    for (running = nextRequest(); running; running = nextRequest()) await carryOut(running);
  } finally {
    [running, draining] = [null, null];
    tell("idle");
  }
}

async function carryOut(/** @type {Request} */ request) {
  const { tab, edits, draw } = request;
  const hurried = slow && document.body.classList.contains("gesture");
  const content = {
    ...page,
    tab,
    draw,
    edits: edits.map(({ name, tab, index, value }) => ({ name, tab, index, value })),
    pace: hurried ? "hurried" : "usual",
    estimated: isEstimate(),
    built_for: drawn.explore?.frame.page.view?.source,
  };
  const [started, dimming] = [performance.now(), setTimeout(() => document.body.classList.add("busy"), SLOW_TIME)];
  /** @type {Failure | null} */
  let failure = null;
  try {
    const frame = await fetchFrame("frame", content, () => !request.abandoned);
    if (tab === "explore" && draw && !frame.estimate) slow = performance.now() - started > FRAME_TIME;
    accept(frame, request);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    failure = error;
  } finally {
    clearTimeout(dimming);
    document.body.classList.remove("busy");
    running = null;
  }
  conclude(request, failure);
}

/**
 * @param {Frame} frame
 * @param {Request} request
 */
function accept(frame, request) {
  const before = page.view;
  page = { ...frame.page, tab: page.tab };
  if (request.draw) {
    drawn[request.tab] = { key: keyOf(request.tab), frame };
    showFrame(frame);
    if (request.tab === "explore") outdated = false;
  }
  const moved = before && !same({ ...before, held: null }, { ...page.view, held: null }); // a zoom alone is no work
  const worked = moved && request.edits.some((edit) => !edit.quiet && !OPENINGS.includes(edit.name));
  tell("frame", {
    frame,
    tab: request.draw && request.tab,
    worked,
    reopened: !same(before?.source, page.view?.source),
  });
  if (request.draw) dispatchEvent(new CustomEvent("gw:frame", { detail: page.view }));
}

/**
 * @param {Request} request
 * @param {Failure | null} failure
 */
function conclude({ tab, edits, draw }, failure) {
  const [journey, givenUp] = [edits.find(isJourney), failure?.code === "abandoned"];
  if (journey && failure && !givenUp && page.tab === "explore") page = { ...page, tab: journey.tab };
  const covered = drawn[page.tab]?.key !== keyOf(page.tab);
  const itsOwn = failure && !givenUp && draw && tab === page.tab && covered; // then the cover tells of it
  if (!itsOwn && covered && (page.view || page.tab !== "explore")) stale = true;
  showTabs(itsOwn && !stale ? failure : null);
  restoreControls();
  if (failure && (!itsOwn || journey || page.tab === "start")) announce(failure);
  for (const { done } of edits) done(failure);
}

/** The exact frame after an estimate. It is outside the queue, so that the window can move on meanwhile. */
export async function refine() {
  const estimate = drawn.explore;
  const wanted = () =>
    drawn.explore === estimate && page.tab === "explore" && estimate.key === keyOf("explore") && !draining;
  const content = { ...page, pace: "exact", built_for: page.view?.source };
  const frame = await counted(fetchFrame("frame", content, wanted));
  if (!wanted()) return;
  accept(frame, { tab: "explore", edits: [], draw: true, abandoned: false });
  tell("idle");
}

on("pointerdown", (_, target) => (held = target.type === "range" ? target : null), { capture: true });
for (const type of /** @type {const} */ (["pointerup", "pointercancel", "blur"])) {
  on(type, () => {
    if (!held) return;
    held = null;
    if (!draining) restoreControls();
  });
}
