// The callbacks that Dash runs in the page.
"use strict";
window.dash_clientside ??= {};
window.dash_clientside.gw = {
  start(source) {
    gw.start = source;
    gw.memory = `gw-view ${source.dataset}`; // a reload returns to the view, unless the server now opens another file
    setTimeout(() => {
      const remembered = gw.linkedView() ?? JSON.parse(sessionStorage.getItem(gw.memory));
      gw.turnTo("explore");
      gw.edit(remembered ? { name: "show", value: remembered } : { name: "open", value: source });
      if (!remembered && source.dataset === "pollen") gw.welcome().catch(() => {});
    });
  },
};
