// Theme, messages, menus, uploads and shortcuts.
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

  // A file with anything to remark on is shown in the Data tab first.
  async function inspect(source) {
    try {
      const { usable, review } = await (await gw.post("inspect", source)).json();
      if (usable) gw.edit({ name: "open", value: source });
      gw.turnTo(review ? "data" : "explore", review ? { draft: source } : {});
      if (review) gw.say("Check how the file was read, then press “Explore this”.");
    } catch (error) {
      gw.say(error.message, true);
    }
  }
  gw.openFile = ({ dataset }) => gw.counted(inspect(JSON.parse(dataset.value)));

  // One of the header's menus is open at a time. Escape, or a click elsewhere, closes it.
  let opener = null;
  const menuOf = (button) => document.getElementById(button.getAttribute("aria-controls"));
  function closeMenu() {
    if (opener) (menuOf(opener).hidden = true), (opener.ariaExpanded = false);
    opener = null;
  }
  gw.popover = (button) => {
    const wasOpen = !menuOf(button).hidden;
    closeMenu();
    if (wasOpen) return;
    [opener, button.ariaExpanded, menuOf(button).hidden] = [button, true, false];
    dispatchEvent(new Event("gw:popover"));
    menuOf(button).querySelector("button").focus({ preventScroll: true });
  };
  addEventListener("pointerdown", ({ target }) => opener && !opener.contains(target) && !menuOf(opener).contains(target) && closeMenu());
  addEventListener("keydown", ({ key }) => key === "Escape" && opener && (opener.focus(), closeMenu()));

  // The keyboard gets the explanation that the mouse gets on hover.
  gw.tip = (text, left, top) => {
    const tip = Object.assign(document.getElementById("tooltip"), { textContent: text });
    tip.style.display = text && "block";
    if (text) Object.assign(tip.style, { left: `${Math.min(left, innerWidth - tip.offsetWidth - 8)}px`, top: `${Math.min(top, innerHeight - tip.offsetHeight - 8)}px` });
  };
  addEventListener("keyup", ({ key, target }) => {
    const { left, bottom } = target.getBoundingClientRect();
    gw.tip((key === "Tab" && target.closest("[title]")?.title) || "", left, bottom + 6);
  });

  // A plain PUT streams from disk; Dash's own upload would hold several copies in memory.
  function send(file) {
    if (!file) return;
    const limit = Number(document.querySelector("[data-limit]").dataset.limit);
    if (file.size > limit) return gw.say(`${file.name} is larger than the limit of ${limit / 2 ** 30} GB.`, true);
    const request = new XMLHttpRequest();
    request.open("PUT", `api/upload?name=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => gw.say(`Uploading ${file.name}: ${Math.floor((100 * loaded) / total)}%`);
    request.onloadend = () => {
      if (request.status !== 200) return gw.say(request.response?.error ?? "The upload broke off. Nothing was stored.", true);
      const { view, source } = request.response;
      gw.say(`Uploaded ${file.name}.`);
      gw.openLog();
      if (view) (gw.turnTo("explore"), gw.edit({ name: "show", value: view }));
      else gw.counted(inspect(source));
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
