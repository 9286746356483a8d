// The plots as controls: click or drag moves the window, the wheel resizes it, hover names a row.
"use strict";
{
  const HOVER_REACH = 9; // pixels
  const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  const RESIZES = { "+": 0.15, "=": 0.15, "-": -0.15 };
  let drag = null;
  let hovering;

  const movable = (event) => event.target.matches?.("canvas[data-moves]") && gw.painted(event.target)?.box;

  function place(canvas, event) {
    const { box } = gw.painted(canvas);
    const { left, top } = canvas.getBoundingClientRect();
    return [(event.clientX - left - box.left) / box.width, 1 - (event.clientY - top - box.top) / box.height];
  }

  function follow(event) {
    const at = place(drag.canvas, event).map((share) => Math.min(1, Math.max(0, share)));
    if (!drag.corner) return gw.edit({ name: "move", value: at });
    const [[x0, y0], [x1, y1]] = [drag.corner, (drag.opposite = at)];
    const outline = { places: [x0, y0, x1, y0, x1, y1, x0, y1, x0, y0], style: "logged", opacity: 1 };
    gw.paint(drag.canvas, { ...drag.picture, marks: [...drag.picture.marks, outline] });
  }

  async function hover(canvas, event) {
    const { box, picture } = gw.painted(canvas);
    const { places, opacity, rows } = picture.dots;
    const [x, y] = place(canvas, event);
    let [best, least] = [-1, HOVER_REACH];
    for (let n = 0; n < rows.length; n++) {
      const away = Math.hypot((places[2 * n] - x) * box.width, (places[2 * n + 1] - y) * box.height) + 4 * (1 - opacity[n]);
      if (away < least) [best, least] = [n, away];
    }
    if (best < 0) return;
    const mine = hovering;
    const { lines } = await (await gw.post("row", { source: gw.view().source, row: rows[best] })).json();
    if (mine !== hovering) return;
    gw.tip(lines.join("\n"), event.clientX + 14, event.clientY + 14);
  }

  addEventListener("pointerdown", (event) => {
    if (!movable(event) || event.button) return;
    const at = place(event.target, event);
    if (at.some((share) => share < 0 || share > 1)) return;
    drag = { canvas: event.target, corner: event.shiftKey && at, picture: gw.painted(event.target).picture };
    event.target.setPointerCapture(event.pointerId);
    follow(event);
  });

  addEventListener("click", (event) => {
    const { box, picture } = (event.target.matches?.("canvas[data-edit]") && gw.painted(event.target)) || {};
    if (!box) return;
    const [x, y] = place(event.target, event);
    const away = ({ places }) => Math.hypot((places[0] - x) * box.width, (places[1] - y) * box.height);
    const [nearest] = picture.marks.filter((mark) => mark.pick !== null && away(mark) < 30).sort((a, b) => away(a) - away(b));
    if (nearest) gw.send(event.target, nearest.pick);
  });

  addEventListener("pointermove", (event) => {
    clearTimeout(hovering);
    hovering = null;
    if (document.getElementById("tooltip")?.style.display) gw.tip("");
    if (drag) follow(event);
    else if (gw.painted(event.target)?.picture.dots) hovering = setTimeout(() => hover(event.target, event).catch(() => {}), 60);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => {
      if (drag?.corner) {
        const box = drag.corner.map((share, k) => [share, drag.opposite[k]]);
        gw.edit(box.every(([a, b]) => Math.abs(a - b) > 0.01) ? { name: "box", value: box } : { name: "repaint" });
      }
      drag = null;
    });
  }

  addEventListener(
    "wheel",
    (event) => {
      if (!movable(event)) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 33 : 1);
      gw.edit({ name: event.ctrlKey ? "zoom" : "grow", value: pixels / 700 });
    },
    { passive: false },
  );

  addEventListener("keydown", (event) => {
    if (!movable(event) || event.ctrlKey || event.metaKey) return;
    if (RESIZES[event.key]) return gw.edit({ name: "grow", value: RESIZES[event.key] });
    if (!NUDGES[event.key]) return;
    event.preventDefault();
    const center = gw.painted(event.target).picture.marks.find((mark) => mark.text === "+").places;
    gw.edit({ name: "move", value: NUDGES[event.key].map((way, k) => center[k] + way / 50) });
  });
}
