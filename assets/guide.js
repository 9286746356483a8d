// The welcome, the tour and the help, whose words are in guide.py.
"use strict";
{
  const GAP = 14; // pixels between the tour's card and what it points at
  const NARROWING_STEPS = 30;
  const byId = (id) => document.getElementById(id);
  let at = -1;
  let narrowed = 0;

  gw.welcome = async () => {
    const { name, view } = await (await gw.post("last-visit", {})).json();
    if (!name && localStorage.getItem("gw-welcomed")) return;
    Object.assign(byId("welcome-back"), { hidden: !name, textContent: `Continue with ${name}` }).dataset.value = JSON.stringify(view);
    byId("welcome-new").hidden = byId("welcome-tour").hidden = Boolean(name);
    byId("welcome").hidden = false;
  };
  addEventListener("click", ({ target }) => target.closest("#welcome button, [data-tab=start]") && (byId("welcome").hidden = true));

  function point(selector) {
    document.querySelector(".pointed")?.classList.remove("pointed");
    const target = selector && document.querySelector(selector);
    if (!target) return;
    target.classList.add("pointed");
    const [{ left, right, top }, card] = [target.getBoundingClientRect(), byId("tour")];
    const beside = right + GAP + card.offsetWidth < innerWidth ? right + GAP : left - GAP - card.offsetWidth;
    const low = selector === ".main-picture"; // clear of the reading, which changes with the window
    const down = Math.min(low ? innerHeight / 2 : top, innerHeight - card.offsetHeight - 70);
    const below = { left: `${left}px`, top: `${innerHeight - card.offsetHeight - 80}px` }; // clear of the pictures
    Object.assign(card.style, left < 40 ? below : { left: `${beside}px`, top: `${down}px` });
  }

  async function narrow(wanted, stop) {
    const step = (wanted - narrowed) / NARROWING_STEPS;
    while (Math.abs(wanted - narrowed) > 1e-9 && at === stop) {
      narrowed += step;
      gw.edit({ name: "grow", value: -step });
      await new Promise((done) => setTimeout(done, 40));
    }
  }

  gw.tour = ({ dataset }) => {
    const stops = JSON.parse(byId("tour").dataset.stops);
    at = dataset.value ? at + Number(dataset.value) : 0;
    if (at === stops.length) return gw.endTour();
    if (at === 0) (gw.edit({ name: "open", value: { dataset: "pollen" } }), (narrowed = 0));
    const { tab, target, title, text, narrowing, selected } = stops[at];
    gw.turnTo(tab, { selected });
    byId("help").hidden = true;
    byId("tour").hidden = false;
    byId("tour-title").textContent = title;
    byId("tour-text").textContent = text;
    byId("tour-count").textContent = `${at + 1} of ${stops.length}`;
    byId("tour-next").textContent = at === stops.length - 1 ? "Done" : "Next";
    byId("tour-back").disabled = at === 0;
    byId("tour-next").focus();
    point(target);
    gw.counted(narrow(narrowing, at));
  };

  gw.endTour = () => {
    at = -1;
    point(null);
    byId("tour").hidden = byId("welcome").hidden = true;
    localStorage.setItem("gw-welcomed", "yes");
  };
  addEventListener("keydown", ({ key }) => at >= 0 && key === "Escape" && gw.endTour());
  addEventListener("click", ({ target }) => at >= 0 && target.closest("[data-tab], [data-do=open], [data-do=upload]") && gw.endTour());
}
