// The welcome and the tour, whose words are in guide.py.
import { actions, all, byId, on, pause } from "./dom.js";
import { edit, setQuiet } from "./flow.js";
import { post } from "./server.js";

const GAP = 14; // pixels between the tour's card and what it points at
const NARROWING_STEPS = 30;
let at = -1;

export async function welcome() {
  const { name, view } = await (await post("last-visit", {})).json();
  if (!name && localStorage.getItem("gw-welcomed")) return;
  const back = Object.assign(byId("welcome-back"), { hidden: !name, textContent: `Continue with ${name}` });
  back.dataset.value = JSON.stringify(view ?? null);
  byId("welcome-new").hidden = byId("welcome-tour").hidden = Boolean(name);
  byId("welcome").hidden = false;
}

function point(selector = "") {
  document.querySelector(".pointed")?.classList.remove("pointed");
  const [target] = selector ? all(selector) : [];
  if (!target) return;
  target.classList.add("pointed");
  const [{ left, right, top }, card] = [target.getBoundingClientRect(), byId("tour")];
  const beside = right + GAP + card.offsetWidth < innerWidth ? right + GAP : left - GAP - card.offsetWidth;
  const low = selector === ".main-picture"; // clear of the reading, which changes with the window
  const down = Math.min(low ? innerHeight / 2 : top, innerHeight - card.offsetHeight - 70);
  const below = { left: `${left}px`, top: `${innerHeight - card.offsetHeight - 80}px` }; // clear of the pictures
  Object.assign(card.style, left < 40 ? below : { left: `${beside}px`, top: `${down}px` });
}

let showings = 0;

/** The window narrows before the user's eyes only at the stop that first narrows it. */
async function setView(/** @type {{tab: string, narrowing: number, selected: number | null}[]} */ stops) {
  const [{ tab, narrowing, selected }, mine] = [stops[at], ++showings];
  const steps = narrowing > (stops[at - 1]?.narrowing ?? 0) ? NARROWING_STEPS : 1;
  edit({ name: "open", value: { dataset: "pollen" } }, { destination: tab });
  edit({ name: "reset", tab });
  if (selected !== null) edit({ name: "selected", tab, value: selected });
  for (let step = 0; narrowing && step < steps && mine === showings; step++) {
    edit({ name: "grow", tab: "explore", value: -narrowing / steps });
    await pause(40);
  }
}

actions.tour = (value) => {
  const stops = JSON.parse(byId("tour").dataset.stops ?? "");
  at = value ? at + Number(value) : 0;
  if (at === stops.length) return endTour();
  setQuiet(true);
  const shown = setView(stops);
  byId("help").hidePopover();
  byId("tour").hidden = false;
  byId("tour-title").textContent = stops[at].title;
  byId("tour-text").textContent = stops[at].text;
  byId("tour-count").textContent = `${at + 1} of ${stops.length}`;
  byId("tour-next").textContent = at === stops.length - 1 ? "Done" : "Next";
  byId("tour-back").disabled = at === 0;
  byId("tour-next").focus();
  point(stops[at].target);
  return shown;
};

function endTour() {
  at = -1;
  showings++;
  setQuiet(false);
  point();
  byId("tour").hidden = byId("welcome").hidden = true;
  localStorage.setItem("gw-welcomed", "yes");
}
actions.endTour = endTour;

on("keydown", ({ key }) => at >= 0 && key === "Escape" && endTour());
on(
  "click",
  (_, target) => {
    if (target.closest("#welcome button, [data-tab=start]")) byId("welcome").hidden = true;
    if (
      at >= 0 &&
      target.closest("[data-tab], [data-edit=open], [data-edit=show], [data-do=upload], [data-do=openFile]")
    )
      endTour();
  },
  { capture: true },
);
