// The theme, the header's menus, and explanations for the keyboard.
import { actions, all, byId, on, tip } from "./dom.js";
import { repaintAll } from "./paint.js";

const { dataset } = document.documentElement;
dataset.theme =
  localStorage.getItem("gw-theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

actions.theme = () => {
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
  localStorage.setItem("gw-theme", dataset.theme);
  repaintAll();
};

/** Dash's elements have no attributes for the browser's own popovers. */
export function connectMenus() {
  for (const button of all("header [aria-controls]")) {
    const menu = Object.assign(byId(button.getAttribute("aria-controls") ?? ""), { popover: "auto", hidden: false });
    button.popoverTargetElement = menu;
    all("button", menu)[0].autofocus = true;
  }
}

// The keyboard gets the explanation that the mouse gets on hover.
on("keyup", ({ key }, target) => {
  const { left, bottom } = target.getBoundingClientRect();
  tip((key === "Tab" && target.closest("[title]")?.getAttribute("title")) || "", left, bottom + 6);
});
on("click", (_, target) => target.id === "toast" && target.removeAttribute("class"));
