// The callbacks that Dash runs in the page.
"use strict";
window.dash_clientside ??= {};
window.dash_clientside.gw = {
  start(source) {
    gw.start = source;
    gw.memory = `gw-view ${source.dataset}`; // a reload returns to the view, unless the server now opens another file
    const remembered = JSON.parse(sessionStorage.getItem(gw.memory));
    setTimeout(() => {
      gw.turnTo("explore");
      gw.edit(remembered ? { name: "show", value: remembered } : { name: "open", value: source });
    });
  },

  control() {
    for (const { prop_id, value } of window.dash_clientside.callback_context.triggered) {
      if (prop_id.startsWith("{")) gw.controlChanged(JSON.parse(prop_id.slice(0, prop_id.lastIndexOf("."))), value);
    }
  },

  drawn: () => void gw.controlsDrawn(),

  command({ edit, tab }) {
    if (tab) gw.turnTo(tab);
    gw.edit(edit);
  },

  message: ({ text, error }) => void gw.say(text, error),
};
