// Requests, and the progress of those that take long.
import { decodeFrame } from "./decode.js";
import { actions, byId, pause, say } from "./dom.js";

const POLL_TIME = 250; // ms, at least, between two questions about one job

/** `code` is one of those in errors.py, or "signed-out", "server", "bug", "offline" or "abandoned". */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {string} code
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export function announce(error) {
  if (!(error instanceof Failure)) throw error; // a bug in the page
  if (error.code !== "abandoned") say(error.message, error.code !== "stopped");
}

/** @type {Set<{cancelled?: boolean}>} a record of each request whose job goes on */
const waits = new Set();

actions.cancel = () => {
  for (const wait of waits) wait.cancelled = true;
};

/** @param {{share: number, doing: string}} job */
function showProgress({ share, doing }) {
  byId("doing").textContent = doing;
  if (share) byId("done").setAttribute("value", String(share));
  else byId("done").removeAttribute("value");
  byId("progress").classList.add("shown");
}

/**
 * The server answers 202 while long work runs. This shows its progress, and asks again for as long as it is wanted.
 * @param {string} route
 * @param {unknown} content
 * @returns {Promise<Response>}
 */
export async function post(route, content, wanted = () => true) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
  /** @type {{cancelled?: boolean}} */
  const wait = {};
  try {
    for (;;) {
      const due = Date.now() + POLL_TIME;
      const response = await fetch(`api/${route}`, options).catch(() => {
        throw new Failure("The server does not answer, so that was not done. Is it still running?", "offline");
      });
      if (response.status === 200) return response;
      const reply = await response.json().catch(() => ({}));
      if (response.status !== 202) {
        throw new Failure(reply.error ?? `The server answered ${response.status}.`, reply.code ?? "server");
      }
      if (wait.cancelled || !wanted()) {
        await post("cancel", { job: reply.job });
        throw new Failure("Stopped.", wait.cancelled ? "stopped" : "abandoned");
      }
      waits.add(wait);
      showProgress(reply);
      if (due > Date.now()) await pause(due - Date.now());
    }
  } finally {
    if (waits.delete(wait) && !waits.size) byId("progress").classList.remove("shown");
  }
}

/**
 * @param {string} route
 * @param {unknown} request
 * @param {() => boolean} [wanted]
 */
export async function fetchFrame(route, request, wanted) {
  return decodeFrame(await (await post(route, request, wanted)).arrayBuffer());
}

let working = 0;

/**
 * Marks the page as busy until the promise settles.
 * @template Result
 * @param {Promise<Result>} promise
 */
export async function counted(promise) {
  document.body.ariaBusy = String(++working > 0);
  try {
    return await promise;
  } finally {
    document.body.ariaBusy = String(--working > 0);
  }
}
