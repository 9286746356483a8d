// The feature log. What is typed in its editor is kept in this browser tab until it is saved or thrown away.
import { actions, all, byId, on, recalled, say } from "./dom.js";
import { showFrame, showPanel } from "./draw.js";
import { flow, present, refresh, rested } from "./flow.js";
import { counted, fetchFrame, post } from "./server.js";

let dataset = "";
let skip = 0;
/** @type {number | null} an entry's id */
let editing = null;
/** @type {Frame["entry"]} its stored name, and the key of its draft */
let entry = null;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

const draft = () => (entry && recalled(entry.draft)) ?? {};
const keep = (/** @type {object} */ changes) =>
  entry && sessionStorage.setItem(entry.draft, JSON.stringify({ ...draft(), ...changes }));

/** Makes a change, if any, and draws the log. Requests go one at a time, so the last drawn is the latest. */
function ask(/** @type {object | null} */ change = null) {
  const of = dataset;
  const asked = queue.then(async () => {
    const edited = editing;
    const frame = await fetchFrame("log-strip", { dataset: of, change, skip, editing });
    if (change) refresh();
    if (of !== dataset || edited !== editing) return refreshLog();
    showFrame(frame);
    entry = frame.entry;
    showDraft();
  });
  queue = asked.catch(() => {});
  return asked;
}

/** A look for news may fail in silence. */
export function refreshLog() {
  if (dataset) counted(ask()).catch(() => {});
}

function showDraft() {
  byId("entry-editor").hidden = !entry;
  sessionStorage.setItem("gw-editing", JSON.stringify(entry ? [dataset, entry.id] : null));
  if (!entry) return;
  const { name = entry.name, text = "", replaces } = draft();
  for (const box of all("#entry-name, #entry-note")) {
    const value = box.id === "entry-name" ? name : text;
    if (box.value !== value) box.value = value;
  }
  byId("entry-task").textContent = replaces ? "Reword your note" : "Add a note";
}

function close() {
  all(`[data-entry="${editing}"] [data-do=editEntry]`)[0]?.focus();
  editing = entry = null;
  showDraft();
}

const scrollLog = (/** @type {number} */ share) => byId("log").scrollTo(share * byId("log").scrollWidth, 0);

flow.addEventListener("frame", (event) => {
  const now = present().view?.source.dataset ?? "";
  if (now === dataset) return /** @type {CustomEvent} */ (event).detail.tab === "start" && refreshLog();
  const [editedIn, id] = (!dataset && recalled("gw-editing")) || [];
  for (const panel of ["log", "log-tools"]) showPanel(panel, []);
  close();
  [dataset, skip, editing] = [now, 0, editedIn === now ? id : null];
  counted(ask()).then(
    () => scrollLog(1),
    () => {},
  );
});

actions.changeLog = (value) => ask(JSON.parse(value));

actions.turnLog = async (value) => {
  const earlier = Number(value) > skip;
  skip = Number(value);
  await ask();
  scrollLog(earlier ? 1 : 0);
};

actions.editEntry = async (value) => {
  editing = Number(value);
  await ask();
  all("#entry-name, #entry-note")[0]?.focus();
  byId("entry-notes").scrollTop = byId("entry-notes").scrollHeight;
};

actions.rewordNote = (value, button) => {
  if (draft().text) return say("Save or cancel the note that you are writing first.", true);
  keep({ text: button.closest(".note")?.querySelector("p")?.textContent, replaces: Number(value) });
  showDraft();
  byId("entry-note").focus();
};

actions.saveEntry = async () => {
  if (!entry) return;
  const { draft: key, id } = entry;
  const saved = sessionStorage.getItem(key);
  await ask({ what: "words", id, ...draft() });
  if (sessionStorage.getItem(key) !== saved) return; // more was typed meanwhile
  sessionStorage.removeItem(key);
  if (editing === id) close();
};

actions.discardEntry = () => {
  if (entry) sessionStorage.removeItem(entry.draft);
  close();
};

actions.log = async () => {
  const { entry: id, name, known } = await (await post("log", await rested())).json();
  if (known) say(`This view is in the log already, as ${name}.`);
  skip = 0;
  refresh();
  await ask();
  all(`[data-entry="${id}"]`)[0]?.scrollIntoView();
};

on("input", (_, { id, value }) => {
  if (id === "entry-name") keep({ name: value });
  if (id === "entry-note") keep({ text: value });
});
on("keydown", (event, target) => {
  if (!entry || !target.closest("#entry-editor")) return;
  if (event.key === "Escape") close();
  if (event.key !== "Enter" || target.id !== "entry-name" || event.isComposing) return;
  event.preventDefault();
  all("[data-do=saveEntry]")[0].click();
});
on("focus", refreshLog); // colleagues may have added to a shared log meanwhile
