// The feature log. What is typed in its editor is kept in this browser tab until it is saved or thrown away.
"use strict";
{
  const byId = (id) => document.getElementById(id);
  const waiting = []; // requests, each with what to do once it has succeeded
  let skip = 0;
  let editing = null; // an entry's id
  let entry = null; // its stored name, and the key of its draft

  const draft = () => JSON.parse(sessionStorage.getItem(entry.draft)) ?? {};
  const keep = (changes) => sessionStorage.setItem(entry.draft, JSON.stringify({ ...draft(), ...changes }));

  function ask(change, then) {
    if (!gw.view() || (!change && !then && waiting.length)) return;
    waiting.push({ dataset: gw.view().source.dataset, change, then });
    gate.run();
  }

  const gate = new gw.Gate(
    "log-strip",
    () => waiting.length && { ...waiting.shift(), skip, editing },
    (frame, request) => {
      if (!frame) return !request.change && !request.then; // a look for colleagues' news may fail in silence
      if (request.change) gw.edit({ name: "repaint" });
      if (request.dataset === gw.view().source.dataset && request.editing === editing) {
        gw.showFrame(frame);
        entry = frame.entry;
        showDraft();
      } else ask();
      request.then?.();
    },
  );

  function showDraft() {
    byId("entry-editor").hidden = !entry;
    if (!entry) return;
    const { name = entry.name, text = "", replaces } = draft();
    for (const [box, value] of [[byId("entry-name"), name], [byId("entry-note"), text]]) if (box && box.value !== value) box.value = value;
    byId("entry-task").textContent = replaces ? "Reword your note" : "Add a note";
  }

  function close() {
    document.querySelector(`[data-entry="${editing}"] [data-do=editEntry]`)?.focus();
    editing = entry = null;
    showDraft();
  }

  const showLatest = () => (byId("log").scrollLeft = byId("log").scrollWidth);

  gw.openLog = () => {
    skip = 0;
    close();
    ask(undefined, showLatest);
  };
  gw.changeLog = ({ dataset }) => ask(JSON.parse(dataset.value));
  gw.turnLog = ({ dataset }) => {
    const earlier = Number(dataset.value) > skip;
    skip = Number(dataset.value);
    ask(undefined, earlier ? showLatest : () => (byId("log").scrollLeft = 0));
  };

  gw.editEntry = ({ dataset }) => {
    editing = Number(dataset.value);
    ask(undefined, () => {
      if (entry) (byId("entry-name") ?? byId("entry-note")).focus();
      byId("entry-notes").scrollTop = byId("entry-notes").scrollHeight;
    });
  };

  gw.rewordNote = (button) => {
    if (draft().text) return gw.say("Save or cancel the note that you are writing first.", true);
    keep({ text: button.closest(".note").querySelector("p").textContent, replaces: Number(button.dataset.value) });
    showDraft();
    byId("entry-note").focus();
  };

  gw.saveEntry = () => {
    const { draft: key, id } = entry;
    const saved = sessionStorage.getItem(key);
    ask({ what: "words", id, ...draft() }, () => {
      if (sessionStorage.getItem(key) !== saved) return; // more was typed meanwhile
      sessionStorage.removeItem(key);
      if (editing === id) close();
    });
  };

  gw.discardEntry = () => {
    sessionStorage.removeItem(entry.draft);
    close();
  };

  gw.log = async (button) => {
    try {
      const view = button.dataset.value ? JSON.parse(button.dataset.value) : await gw.restedView();
      const { entry: id, name, known } = await (await gw.counted(gw.post("log", view))).json();
      if (known) gw.say(`This view is in the log already, as ${name}.`);
      skip = 0;
      ask(undefined, () => document.querySelector(`[data-entry="${id}"]`)?.scrollIntoView());
      gw.edit({ name: "repaint" });
    } catch (error) {
      gw.say(error.message, true);
    }
  };

  addEventListener("input", ({ target: { id, value } }) => {
    if (id === "entry-name") keep({ name: value });
    if (id === "entry-note") keep({ text: value });
  });
  addEventListener("keydown", (event) => {
    if (!entry || !event.target.closest("#entry-editor")) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter" && event.target.id === "entry-name" && !event.isComposing) (event.preventDefault(), gw.saveEntry());
  });
  addEventListener("focus", () => ask()); // colleagues may have added to a shared log meanwhile
}
