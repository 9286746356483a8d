// Theme, messages, uploads and shortcuts.
"use strict";
{
  const root = document.documentElement;
  let fading;

  gw.say = (text, error = false) => {
    const toast = document.getElementById("toast");
    Object.assign(toast, { textContent: text, className: error ? "shown error" : "shown" });
    clearTimeout(fading);
    fading = setTimeout(() => (toast.className = ""), error ? 12000 : 4000);
  };

  gw.theme = () => {
    localStorage.setItem("gw-theme", (root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark"));
    gw.repaintAll();
  };
  root.dataset.theme = localStorage.getItem("gw-theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

  // A plain PUT streams from disk; Dash's own upload would hold several copies in memory.
  function send(file) {
    if (!file) return;
    const limit = Number(document.querySelector("[data-limit]").dataset.limit);
    if (file.size > limit) return gw.say(`${file.name} is larger than the limit of ${limit / 2 ** 30} GB.`, true);
    const request = new XMLHttpRequest();
    request.open("PUT", `api/upload?name=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => gw.say(`Uploading ${file.name}: ${Math.floor((100 * loaded) / total)}%`);
    request.onloadend = async () => {
      if (request.status !== 200) return gw.say(request.response?.error ?? "The upload broke off. Nothing was stored.", true);
      const { view, source } = request.response;
      const { usable, review } = view ? {} : await gw.counted(gw.post("inspect", source).then((reply) => reply.json(), () => ({ review: true })));
      gw.say(review ? `Uploaded ${file.name}. Check how it was read.` : `Uploaded ${file.name}.`);
      if (view || usable) gw.edit(view ? { name: "show", value: view } : { name: "open", value: source });
      gw.turnTo(review ? "data" : "explore", review ? { draft: source } : {});
    };
    request.send(file);
  }

  gw.upload = () => {
    const picker = Object.assign(document.createElement("input"), { type: "file", onchange: () => send(picker.files[0]) });
    picker.click();
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    send(event.dataTransfer.files[0]);
  });

  addEventListener("click", (event) => {
    if (event.target.id === "toast") event.target.className = "";
    const button = event.target.closest("button");
    const { tab, do: action, edit, value } = button?.dataset ?? {};
    if (tab) gw.turnTo(tab);
    if (action) gw[action](button);
    if (edit) gw.send(button, value && JSON.parse(value));
  });

  addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.target.matches("input[type=text], textarea")) return;
    const key = event.key.toLowerCase();
    if (key === "y" || key === "z") (key === "y" || event.shiftKey ? gw.redo : gw.undo)();
  });
}
