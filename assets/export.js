// The Export menu: files from the server, figures from the page, and text for the clipboard.
"use strict";
{
  const PRINT_DENSITY = 4; // about 400 dots per inch at the size on screen
  const reporting = (work) => (button) => work(button).catch((error) => gw.say(error.message, true));

  function save(blob, name) {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  async function saveFigure(figure, name, form) {
    if (figure.closest("#explore-tab") && gw.isEstimate()) throw new Error("This picture is still an estimate. Export it once it is exact.");
    if (figure.tagName === "CANVAS") return save(await gw.printed(figure, form, PRINT_DENSITY), `${name}.${form}`);
    const layout = { ...figure.layout, paper_bgcolor: "white" };
    const size = { width: figure.clientWidth, height: figure.clientHeight, scale: form === "png" ? PRINT_DENSITY : 1 };
    const [kind, content] = (await Plotly.toImage({ data: figure.data, layout }, { format: form, ...size })).split(/,(.*)/s);
    const bytes = kind.endsWith("base64") ? Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0)) : decodeURIComponent(content);
    save(new Blob([bytes]), `${name}.${form}`);
  }

  function figureLine(figure) {
    const title = figure.tagName === "CANVAS" ? gw.painted(figure).picture.title : "";
    const name = (title || figure.ariaLabel || figure.layout.meta).split(/[.·(]/)[0].trim();
    const buttons = ["png", "svg"].map((form) => {
      const button = Object.assign(document.createElement("button"), { textContent: form.toUpperCase() });
      return Object.assign(button, { ariaLabel: `${name} as ${button.textContent}`, onclick: reporting(() => saveFigure(figure, name, form)) });
    });
    const line = document.createElement("div");
    line.append(Object.assign(document.createElement("span"), { textContent: name }), ...buttons);
    return line;
  }

  addEventListener("gw:popover", () => {
    document.getElementById("copied").hidden = true;
    const drawn = (figure) => figure.checkVisibility() && (figure.data?.length || gw.painted(figure));
    const figures = [...document.querySelectorAll(".screen.shown :is(canvas:not([aria-hidden]), .js-plotly-plot)")].filter(drawn);
    document.getElementById("figure-list").replaceChildren(...figures.map(figureLine));
  });

  // Rows are those of the feature or slice on this tab, if it has one.
  gw.download = reporting(async ({ dataset }) => {
    const shown = /^(picked|rows)\./.test(dataset.value) && document.querySelector(".screen.shown [data-view]")?.dataset;
    const among = shown && dataset.value.startsWith("picked") ? shown.among : "";
    const response = await gw.post(`export/${dataset.value}?${among}`, shown ? JSON.parse(shown.view) : await gw.restedView());
    const stem = document.querySelector("#dataset-name span").textContent.replace(/(\.\w+)* ▾$/, "");
    save(await response.blob(), `${stem} ${dataset.value}`);
  });

  gw.downloadLog = reporting(async ({ dataset }) => {
    const { name, ...asked } = JSON.parse(dataset.value);
    save(await (await gw.post("own-log", asked)).blob(), `${name} log.${asked.form}`);
  });

  // The text is shown too: browsers keep the clipboard from pages that are not served securely.
  function copy(text) {
    Object.assign(document.getElementById("copied"), { value: text, hidden: false }).select();
    navigator.clipboard?.writeText(text).then(() => gw.say("Copied."), () => {});
  }

  gw.copyLink = reporting(async () => copy(`${location.href.split("#")[0]}#view=${encodeURIComponent(JSON.stringify(await gw.restedView()))}`));
  gw.copyPython = reporting(async () => copy(await (await gw.post("export/python", await gw.restedView())).text()));

  gw.linkedView = () => {
    const [, text] = location.hash.split("#view=");
    if (!text) return null;
    history.replaceState(null, "", location.pathname);
    try {
      return JSON.parse(decodeURIComponent(text));
    } catch {
      return void gw.say("That link is damaged or cut short.", true);
    }
  };
  addEventListener("hashchange", () => {
    const view = gw.linkedView();
    if (view) (gw.turnTo("explore"), gw.edit({ name: "show", value: view }));
  });
}
