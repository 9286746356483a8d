// Uploading a file, and opening one.
import { actions, all, on, say } from "./dom.js";
import { edit, flow, present, redraw, turnTo } from "./flow.js";
import { refreshLog } from "./log.js";
import { announce, counted, Failure, post } from "./server.js";

let journeys = 0; // a file that is slow to read must not pull the user back from elsewhere
flow.addEventListener("edit", (event) => {
  if (/** @type {CustomEvent} */ (event).detail === "journey") journeys++;
});

/** A file with anything to remark on is shown in the Data tab first. */
async function open(/** @type {Source} */ source) {
  const mine = ++journeys;
  const { journey, review } = await (await post("inspect", source, () => mine === journeys)).json();
  if (mine !== journeys) return;
  if (journey) edit(journey, { destination: review ? "data" : "explore" });
  if (!review) return;
  edit({ name: "draft", tab: "data", value: review });
  turnTo("data");
  say("Check how the file was read, then press “Explore this”.");
}
actions.openFile = (value) => open(JSON.parse(value));

/**
 * A plain PUT streams from disk; Dash's own upload would hold several copies in memory.
 * @param {File} file
 * @returns {Promise<{view?: View, source: Source}>}
 */
function put(file) {
  const [request, { promise, resolve, reject }] = [new XMLHttpRequest(), Promise.withResolvers()];
  request.open("PUT", `api/upload?name=${encodeURIComponent(file.name)}`);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) =>
    say(`Uploading ${file.name}: ${Math.floor((100 * loaded) / total)}%`);
  request.onloadend = () => {
    const { error = "The upload broke off. Nothing was stored.", code = "offline" } = request.response ?? {};
    if (request.status === 200) resolve(request.response);
    else reject(new Failure(error, code));
  };
  request.send(file);
  return promise;
}

async function upload(/** @type {File | undefined} */ file) {
  if (!file) return;
  const limit = Number(all("[data-limit]")[0].dataset.limit);
  if (file.size > limit) throw new Failure(`${file.name} is larger than the limit of ${limit / 2 ** 30} GB.`, "input");
  const { view, source } = await put(file);
  say(`Uploaded ${file.name}.`);
  refreshLog();
  if (present().tab === "start") redraw();
  await (view ? edit({ name: "show", value: view }) : open(source));
}

function pick(/** @type {(file: File) => Promise<unknown>} */ use) {
  const picker = Object.assign(document.createElement("input"), { type: "file" });
  picker.onchange = () => picker.files?.[0] && counted(use(picker.files[0])).catch(announce);
  picker.click();
}

actions.upload = () => pick(upload);
actions.uploadNames = () =>
  pick(async (file) => {
    const { source, view } = await put(file);
    say(`Uploaded ${file.name}.`);
    await edit({ name: "names-from", tab: "data", value: (view?.source ?? source).dataset });
  });
on("dragover", (event) => event.preventDefault());
on("drop", (event) => {
  event.preventDefault();
  counted(upload(event.dataTransfer?.files[0])).catch(announce);
});
