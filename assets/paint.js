// Paints the pictures that pictures.py describes, on 2-D canvases.
"use strict";
{
  const painted = new WeakMap();
  const heatCanvas = document.createElement("canvas");
  const LINES = {
    window: { color: "window", width: 1.8 },
    faint: { color: "window", width: 1, dash: [4, 4] },
    fit: { color: "fit", width: 1.8 },
    path: { color: "fit", width: 2.5 },
    trail: { color: "ink", width: 1.2, dash: [3, 3] },
    logged: { color: "ink", width: 1 },
  };
  const NO_COLOR = 255;
  let theme;

  function readTheme() {
    const style = getComputedStyle(document.documentElement);
    const colors = {};
    for (const name of ["ink", "quiet", "line", "surface", "dot", "faint", "window", "fit", "font", "palette", "heat"]) {
      colors[name] = style.getPropertyValue(`--${name}`).trim();
    }
    const strip = new OffscreenCanvas(256, 1).getContext("2d");
    const ramp = strip.createLinearGradient(0, 0, 256, 0);
    colors.heat.split(/\s+/).forEach((color, n, all) => ramp.addColorStop(n / (all.length - 1), color));
    strip.fillStyle = ramp;
    strip.fillRect(0, 0, 256, 1);
    const heat = new Uint32Array(strip.getImageData(0, 0, 256, 1).data.buffer);
    const css = [...heat].map((rgb) => `rgb(${rgb & 255} ${(rgb >> 8) & 255} ${(rgb >> 16) & 255})`);
    return { ...colors, palette: colors.palette.split(/\s+/), heat, heatColors: css };
  }

  function text(pen, words, x, y, align, color, room, angle = 0) {
    pen.save();
    pen.translate(x, y);
    pen.rotate(angle);
    pen.textAlign = align;
    pen.fillStyle = color;
    while (room && words.length > 4 && pen.measureText(words).width > room) words = `${words.slice(0, -2)}…`;
    pen.fillText(words, 0, 0);
    pen.restore();
  }

  function drawAxes(pen, box, { x, y, title }) {
    pen.strokeStyle = theme.line;
    pen.strokeRect(box.left - 0.5, box.top - 0.5, box.width + 1, box.height + 1);
    const bottom = box.top + box.height;
    if (!x) return text(pen, title, box.left + 4, box.top + 9, "left", theme.quiet);
    let taken = [-Infinity, -Infinity];
    for (const [at, label] of x.ticks) {
      const middle = box.x(at);
      const half = pen.measureText(label).width / 2 + 3;
      if (middle - half < taken[1] && middle + half > taken[0]) continue;
      taken = [middle - half, middle + half];
      text(pen, label, middle, bottom + 11, "center", theme.quiet);
    }
    for (const [at, label] of y.ticks) text(pen, label, box.left - 5, box.y(at), "right", theme.quiet);
    text(pen, x.title, box.x(0.5), bottom + 26, "center", theme.ink, box.width);
    text(pen, y.title, 9, box.y(0.5), "center", theme.ink, box.height + 16, -Math.PI / 2);
    pen.font = `600 12px ${theme.font}`;
    text(pen, title, box.left, 10, "left", theme.ink, box.width + 40);
    pen.font = `11px ${theme.font}`;
  }

  function drawHeat(pen, box, { levels, bar }) {
    const size = Math.sqrt(levels.length);
    const image = new ImageData(size, size);
    const pixels = new Uint32Array(image.data.buffer);
    for (let row = 0; row < size; row++) {
      for (let n = 0; n < size; n++) pixels[(size - 1 - row) * size + n] = theme.heat[levels[row * size + n]];
    }
    if (heatCanvas.width !== size) heatCanvas.width = heatCanvas.height = size;
    heatCanvas.getContext("2d").putImageData(image, 0, 0);
    pen.drawImage(heatCanvas, box.left, box.top, box.width, box.height);
    if (bar) drawColorBar(pen, box, bar);
  }

  function drawColorBar(pen, box, bar) {
    const left = box.left + box.width + 6;
    for (let n = 0; n < 64; n++) {
      pen.fillStyle = theme.heatColors[4 * n + 2];
      pen.fillRect(left, box.y((n + 1) / 64), 7, box.height / 64 + (n > 0));
    }
    for (const [at, label] of bar.ticks) text(pen, label, left + 10, box.y(0.03 + 0.94 * at), "left", theme.quiet);
    text(pen, bar.title, left + 18, box.y(0.26), "center", theme.quiet, 0, -Math.PI / 2);
  }

  function drawDots(pen, box, { places, opacity, colors }) {
    const ink = opacity.reduce((sum, value) => sum + value, 0);
    const sized = (ink) => Math.min(3, Math.max(1.1, Math.sqrt((box.width * box.height) / (ink + 1)) / 11));
    const plain = sized(ink);
    const colored = colors ? sized(opacity.reduce((sum, value, n) => sum + value * (colors[n] !== NO_COLOR), 0)) : plain;
    let current = -1;
    pen.fillStyle = theme.dot;
    for (let n = 0; n < opacity.length; n++) {
      if (colors && colors[n] !== current) {
        current = colors[n];
        pen.fillStyle = current === NO_COLOR ? theme.faint : theme.palette[current % theme.palette.length];
      }
      const radius = current === NO_COLOR ? plain : colored; // a few members stand out from a crowd
      pen.globalAlpha = 0.9 * opacity[n];
      const [x, y] = [box.x(places[2 * n]), box.y(places[2 * n + 1])];
      if (opacity.length > 2500 && (radius < 1.6 || opacity[n] < 0.2)) {
        pen.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius); // far quicker than a disc
      } else {
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
    pen.globalAlpha = 1;
  }

  function drawLegend(pen, box, legend) {
    const room = Math.floor(box.height / 15) - 1;
    const left = box.left + box.width + 8;
    legend.slice(0, room).forEach((name, n) => {
      text(pen, "●", left, box.top + 8 + 15 * n, "left", theme.palette[n % theme.palette.length]);
      text(pen, name, left + 13, box.top + 8 + 15 * n, "left", theme.ink, box.right - 22);
    });
    if (legend.length > room) text(pen, `${legend.length - room} more`, left, box.top + 8 + 15 * room, "left", theme.quiet);
  }

  function drawMark(pen, box, { places, style, text: words, opacity }) {
    const { color, width, dash = [] } = LINES[style];
    pen.globalAlpha = opacity;
    if (words) {
      const single = [...words].length === 1;
      pen.font = `600 ${single ? 17 : 12}px ${theme.font}`;
      Object.assign(pen, { textAlign: single ? "center" : "left", strokeStyle: theme.surface, lineWidth: 3 });
      pen.setLineDash([]);
      pen.fillStyle = theme[color];
      for (let n = 0; n < places.length; n += 2) {
        const [x, y] = [box.x(places[n]) - (single ? 0 : 5), box.y(places[n + 1])];
        pen.strokeText(words, x, y);
        pen.fillText(words, x, y);
      }
      return;
    }
    pen.setLineDash(dash);
    pen.beginPath();
    for (let n = 0; n < places.length; n += 2) pen.lineTo(box.x(places[n]), box.y(places[n + 1]));
    if (!dash.length) Object.assign(pen, { strokeStyle: theme.surface, lineWidth: width + 1.6 }).stroke(); // stands out among dots
    Object.assign(pen, { strokeStyle: theme[color], lineWidth: width }).stroke();
  }

  function penOf(canvas, width, height, density) {
    const [across, down] = [Math.round(width * density), Math.round(height * density)];
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    const pen = canvas.getContext("2d");
    pen.setTransform(density, 0, 0, density, 0, 0);
    return pen;
  }

  function draw(pen, picture, width, height) {
    theme ??= readTheme();
    Object.assign(pen, { font: `11px ${theme.font}`, textBaseline: "middle", lineJoin: "round", fillStyle: theme.surface });
    pen.fillRect(0, 0, width, height);

    const widest = (labels) => Math.max(0, ...labels.map((label) => pen.measureText(label).width));
    const legend = picture.dots?.legend ?? [];
    const colorBar = picture.heat?.bar ? 62 : 0;
    const right = colorBar || (legend.length ? Math.min(140, widest(legend) + 30) : picture.x ? 10 : 1);
    const left = picture.y ? Math.max(50, 24 + widest(picture.y.ticks.map(([, label]) => label))) : 1;
    const top = !picture.x ? 1 : picture.title ? 22 : 8;
    const box = { left, top, right, width: width - left - right, height: height - top - (picture.x ? 36 : 1) };
    box.x = (at) => box.left + at * box.width;
    box.y = (at) => box.top + (1 - at) * box.height;

    if (picture.heat) drawHeat(pen, box, picture.heat);
    drawAxes(pen, box, picture);
    drawLegend(pen, box, legend);
    pen.save();
    pen.beginPath();
    pen.rect(box.left, box.top, box.width, box.height);
    pen.clip();
    if (picture.dots) drawDots(pen, box, picture.dots);
    for (const mark of picture.marks) drawMark(pen, box, mark);
    pen.restore();
    return box;
  }

  function repaint(canvas) {
    const state = painted.get(canvas);
    if (state?.width) state.box = draw(penOf(canvas, state.width, state.height, devicePixelRatio), state.picture, state.width, state.height);
  }

  const sizes = new ResizeObserver((changes) => {
    for (const { target, contentRect } of changes) {
      Object.assign(painted.get(target), { width: contentRect.width, height: contentRect.height });
      repaint(target);
    }
  });

  gw.paint = (canvas, picture) => {
    if (!canvas) return;
    if (!painted.has(canvas)) {
      painted.set(canvas, { width: canvas.clientWidth, height: canvas.clientHeight });
      sizes.observe(canvas);
    }
    painted.get(canvas).picture = picture;
    repaint(canvas);
  };

  gw.painted = (canvas) => painted.get(canvas);

  // For print: on white whatever the theme, and no smaller than a column of a journal.
  gw.printed = (canvas, form, density) => {
    const state = painted.get(canvas);
    const [width, height] = [Math.max(420, state.width), Math.max(340, state.height)].map(Math.round);
    const root = document.documentElement.dataset;
    const chosen = root.theme;
    root.theme = "light";
    theme = undefined;
    const sheet = new OffscreenCanvas(1, 1);
    const pen = form === "svg" ? new gw.SvgPen() : penOf(sheet, width, height, density);
    draw(pen, state.picture, width, height);
    root.theme = chosen;
    theme = undefined;
    return form === "svg" ? new Blob([pen.document(width, height)], { type: "image/svg+xml" }) : sheet.convertToBlob();
  };

  gw.repaintAll = () => {
    theme = undefined;
    document.querySelectorAll("canvas").forEach(repaint);
  };
}
