// Frames from the server. One request is in flight at a time, and the latest wish wins.
"use strict";
const gw = (window.gw = {});

gw.set = (id, props) => window.dash_clientside.set_props(id, props);

// The server answers 202 while long work runs. Show its progress, and ask again.
const jobs = new Map();
const STOPPED = "Stopped.";
gw.await = async ({ job, share, doing }, again) => {
  if (jobs.get(job) === "cancelled") throw new Error(STOPPED);
  const asking = {};
  jobs.set(job, asking);
  document.getElementById("doing").textContent = doing;
  document.getElementById("done").value = share;
  document.getElementById("progress").classList.add("shown");
  try {
    return await again();
  } finally {
    if (jobs.get(job) === asking) jobs.delete(job);
    if (![...jobs.values()].some((state) => state !== "cancelled")) document.getElementById("progress").classList.remove("shown");
  }
};

gw.cancel = () => {
  for (const job of jobs.keys()) {
    jobs.set(job, "cancelled");
    gw.post("cancel", { job });
  }
};

gw.post = async (route, content) => {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
  const response = await fetch(`api/${route}`, options).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (response.status === 202) return gw.await(await response.json(), () => gw.post(route, content));
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  throw new Error(reply.error ?? `The server answered ${response.status}.`);
};

// The reverse of frame_bytes in pictures.py.
gw.decodeFrame = (bytes) => {
  const arrays = 4 + new DataView(bytes).getUint32(0, true);
  const header = new TextDecoder().decode(new Uint8Array(bytes, 4, arrays - 4));
  return JSON.parse(header, (_, value) =>
    value?.$array ? new window[`${value.$array}Array`](bytes, arrays + value.start, value.length) : value,
  );
};

function build(description) {
  if (typeof description === "string") return description;
  const [tag, attributes, children] = description;
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.map(build));
  return element;
}

// A control that the user is working is left alone, or it would jump back to a value from an earlier frame.
gw.showControls = (tab, values, except) => {
  for (const control of document.querySelectorAll(`#${tab}-tab :is(input, select)[data-edit]`)) {
    const value = values[`${control.dataset.edit} ${control.dataset.index}`];
    if (value === undefined || control === except || control.typing) continue;
    if (control.type === "checkbox") control.checked = value;
    else if (control.value !== String(value)) control.value = value;
  }
};

gw.showFrame = (frame) => {
  for (const [id, children] of Object.entries(frame.panels ?? {})) {
    const [panel, described] = [document.getElementById(id), JSON.stringify(children)];
    if (panel.described === described) continue;
    const focused = panel.contains(document.activeElement) && document.activeElement.ariaLabel;
    Object.assign(panel, { described }).replaceChildren(...children.map(build));
    [...panel.querySelectorAll("[aria-label]")].find((control) => control.ariaLabel === focused)?.focus();
  }
  for (const [id, picture] of Object.entries(frame.pictures ?? {})) gw.paint(document.getElementById(id), picture);
  for (const [id, figure] of Object.entries(frame.figures ?? {})) {
    const [holder, described] = [document.getElementById(id), JSON.stringify(figure)];
    if (holder?.described !== described) gw.set(id, { figure });
    if (holder) holder.described = described;
  }
  for (const [id, text] of Object.entries(frame.text ?? {})) {
    const element = document.getElementById(id);
    if (element && element.textContent !== text) element.textContent = text;
  }
};

// Each tab with live pictures registers the function that takes its edits.
gw.editors = {};
gw.send = (control, value) => {
  const tab = control.closest(".tab").id.replace("-tab", "");
  gw.editors[tab]({ name: control.dataset.edit, index: Number(control.dataset.index ?? 0), value }, control);
};

addEventListener("input", ({ target }) => {
  if (!target.dataset.edit) return;
  if (target.type === "text") target.typing = true;
  else gw.send(target, target.type === "checkbox" ? target.checked : target.type === "range" ? target.valueAsNumber : target.value);
});

addEventListener("change", ({ target }) => {
  if (!target.typing) return;
  target.typing = false;
  gw.send(target, target.value);
});

addEventListener("focusout", ({ target }) => (target.typing = false));

// `next` gives the request that is waiting, if any. `done` receives each frame, or null after an error.
gw.Gate = class {
  static working = 0;
  busy = false;

  constructor(route, next, done) {
    Object.assign(this, { route, next, done });
  }

  async run() {
    if (this.busy) return;
    this.busy = true;
    document.body.ariaBusy = ++gw.Gate.working > 0;
    for (let request; (request = this.next()); ) {
      const slow = setTimeout(() => document.body.classList.add("busy"), 300);
      try {
        this.done(gw.decodeFrame(await (await gw.post(this.route, request)).arrayBuffer()), request);
      } catch (error) {
        gw.say(error.message, error.message !== STOPPED);
        this.done(null, request, error.message);
      }
      clearTimeout(slow);
      document.body.classList.remove("busy");
    }
    this.busy = false;
    document.body.ariaBusy = --gw.Gate.working > 0;
  }
};
