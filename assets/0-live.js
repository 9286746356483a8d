// Frames from the server. One request is in flight at a time, and the latest wish wins.
"use strict";
const gw = (window.gw = {});

gw.set = (id, props) => window.dash_clientside.set_props(id, props);

const STOPPED = "Stopped.";
const POLL_TIME = 250; // ms, at least, between two questions about one job
const waits = new Set(); // a record of each request whose job goes on

function showProgress({ share, doing }) {
  document.getElementById("doing").textContent = doing;
  if (share) document.getElementById("done").value = share;
  else document.getElementById("done").removeAttribute("value");
  document.getElementById("progress").classList.add("shown");
}

gw.cancel = () => waits.forEach((wait) => (wait.cancelled = true));

// The server answers 202 while long work runs. Show its progress, and ask again for as long as it is wanted.
gw.post = async (route, content, wanted = () => true) => {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
  const wait = {};
  try {
    for (;;) {
      const due = performance.now() + POLL_TIME;
      const response = await fetch(`api/${route}`, options).catch(() => {
        throw new Error("The server does not answer, so that was not done. Is it still running?");
      });
      if (response.status === 200) return response;
      const reply = await response.json().catch(() => ({}));
      if (response.status !== 202) {
        const error = new Error(reply.error ?? `The server answered ${response.status}.`);
        throw Object.assign(error, { refused: response.status === 400 && !/^(Stopped|The server is busy)/.test(error.message) });
      }
      if (wait.cancelled || !wanted()) {
        await gw.post("cancel", { job: reply.job });
        throw new Error(STOPPED);
      }
      waits.add(wait);
      showProgress(reply);
      if (due > performance.now()) await new Promise((done) => setTimeout(done, due - performance.now()));
    }
  } finally {
    if (waits.delete(wait) && !waits.size) document.getElementById("progress").classList.remove("shown");
  }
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
    const [slot, described] = [document.getElementById(id), JSON.stringify(figure)];
    if ((slot.hidden = !figure)) continue;
    slot.style.height = figure.layout.height ? `${figure.layout.height}px` : "";
    const props = { id: `${id}-graph`, figure, config: JSON.parse(slot.dataset.config), style: { height: "100%" } };
    if (!slot.described) gw.set(id, { children: { namespace: "dash_core_components", type: "Graph", props } });
    else if (slot.described !== described) gw.set(props.id, { figure });
    slot.described = described;
  }
  for (const [id, text] of Object.entries(frame.text ?? {})) {
    const element = document.getElementById(id);
    if (element && element.textContent !== text) element.textContent = text;
  }
};

// Each tab with live pictures registers the function that takes its edits.
gw.editors = {};
gw.send = (control, value) => {
  const tab = control.closest(".screen").id.replace("-tab", "");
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

gw.fetchFrame = async (route, request, wanted) => gw.decodeFrame(await (await gw.post(route, request, wanted)).arrayBuffer());

// Marks the page as busy until the promise settles.
let working = 0;
gw.counted = (promise) => {
  document.body.ariaBusy = ++working > 0;
  return promise.finally(() => (document.body.ariaBusy = --working > 0));
};

// `next` gives the request that is waiting, if any. `done` receives each frame, or null and an error,
// which is announced unless `done` returns true. Long work is cancelled once it is not `wanted`.
gw.Gate = class {
  busy = false;

  constructor(route, next, done, wanted = () => true) {
    Object.assign(this, { route, next, done, wanted });
  }

  run() {
    if (!this.busy) gw.counted(this.drain());
  }

  async drain() {
    this.busy = true;
    for (let request; (request = this.next()); ) {
      const slow = setTimeout(() => document.body.classList.add("busy"), 300);
      try {
        this.started = performance.now();
        this.done(await gw.fetchFrame(this.route, request, () => this.wanted(request)), request);
      } catch (error) {
        if (!this.done(null, request, error) && this.wanted(request)) gw.say(error.message, error.message !== STOPPED);
      }
      clearTimeout(slow);
      document.body.classList.remove("busy");
    }
    this.busy = false;
  }
};
