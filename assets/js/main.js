// Starts the page once Dash has laid it out.
import "./clicks.js";
import "./files.js";
import "./pointer.js";
import { actions, byId, recalled } from "./dom.js";
import { memory } from "./explore.js";
import { linkedView } from "./export.js";
import { begin, edit, isEstimate, present, turnTo } from "./flow.js";
import { welcome } from "./guide.js";
import { painted } from "./paint.js";
import { connectMenus } from "./shell.js";

const HOPELESS = ["input", "missing", "request"];

/** On the view of a link, or else the page as it was before a reload, or else the server's first table. */
async function start() {
  connectMenus();
  const [linked, stored] = [linkedView(), recalled(memory())];
  const first = JSON.parse(byId("app").dataset.start ?? "");
  if (linked || stored) {
    begin(linked ? { tab: "explore", view: null } : stored);
    const value = linked ?? stored.view;
    const failure = await edit({ name: "show", tab: "explore", value }, { destination: present().tab });
    if (!failure || failure.code === "abandoned") return;
    if (!HOPELESS.includes(failure.code)) return turnTo("start"); // the stored page stays, for another try
  }
  begin({ tab: "explore", view: null });
  const failure = await edit({ name: "open", value: first });
  if (failure) turnTo(failure.code === "abandoned" ? present().tab : "start");
  else if (first.dataset === "pollen") welcome().catch(() => {});
}

const laidOut = new MutationObserver(startOnce);
function startOnce() {
  if (!document.getElementById("progress")) return;
  laidOut.disconnect();
  start();
}
laidOut.observe(document.body, { childList: true, subtree: true });
startOnce();

// For browser tests.
Object.assign(window, { gw: { actions, isEstimate, painted, page: present, view: () => present().view } });
