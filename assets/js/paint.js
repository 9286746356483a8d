// Paints the pictures that pictures.py describes, on 2-D canvases.
// The report includes this file as it is, so it imports nothing.

/** @typedef {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} Pen */
/** @typedef {{picture: Picture, width: number, height: number, box?: Box}} Painted */

/** @type {WeakMap<Element, Painted>} */
const states = new WeakMap();
const heatCanvas = document.createElement("canvas");
/** @type {Record<string, {color: string, width: number, dash?: number[]}>} */
const LINES = {
  window: { color: "window", width: 1.8 },
  faint: { color: "window", width: 1, dash: [4, 4] },
  fit: { color: "fit", width: 1.8 },
  path: { color: "fit", width: 2.5 },
  trail: { color: "ink", width: 1.2, dash: [3, 3] },
  logged: { color: "ink", width: 1 },
};
const NO_COLOR = 255;
/** @type {ReturnType<typeof readTheme>} */
let theme;

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["ink", "quiet", "line", "surface", "dot", "faint", "window", "fit", "font", "palette", "heat"];
  const colors = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
  const strip = /** @type {Pen} */ (new OffscreenCanvas(256, 1).getContext("2d"));
  const ramp = strip.createLinearGradient(0, 0, 256, 0);
  const stops = colors.heat.split(/\s+/);
  for (const [n, color] of stops.entries()) ramp.addColorStop(n / (stops.length - 1), color);
  strip.fillStyle = ramp;
  strip.fillRect(0, 0, 256, 1);
  const heat = new Uint32Array(strip.getImageData(0, 0, 256, 1).data.buffer);
  const css = [...heat].map((rgb) => `rgb(${rgb & 255} ${(rgb >> 8) & 255} ${(rgb >> 16) & 255})`);
  return { colors, palette: colors.palette.split(/\s+/), heat, heatColors: css };
}

/**
 * @param {Pen} pen
 * @param {string} words
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} align
 * @param {string} color
 */
function text(pen, words, x, y, align, color, room = 0, angle = 0) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle);
  pen.textAlign = align;
  pen.fillStyle = color;
  while (room && words.length > 4 && pen.measureText(words).width > room) words = `${words.slice(0, -2)}…`;
  pen.fillText(words, 0, 0);
  pen.restore();
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Picture} picture
 */
function drawAxes(pen, box, { x, y, title }) {
  pen.strokeStyle = theme.colors.line;
  pen.strokeRect(box.left - 0.5, box.top - 0.5, box.width + 1, box.height + 1);
  const bottom = box.top + box.height;
  if (!x || !y) return text(pen, title, box.left + 4, box.top + 9, "left", theme.colors.quiet);
  let taken = [-Infinity, -Infinity];
  for (const [at, label] of x.ticks) {
    const middle = box.x(at);
    const half = pen.measureText(label).width / 2 + 3;
    if (middle - half < -3 || middle + half > box.left + box.width + box.right + 3) continue;
    if (middle - half < taken[1] && middle + half > taken[0]) continue;
    taken = [middle - half, middle + half];
    text(pen, label, middle, bottom + 11, "center", theme.colors.quiet);
  }
  for (const [at, label] of y.ticks) text(pen, label, box.left - 5, box.y(at), "right", theme.colors.quiet);
  text(pen, x.title, box.x(0.5), bottom + 26, "center", theme.colors.ink, box.width);
  text(pen, y.title, 9, box.y(0.5), "center", theme.colors.ink, box.height + 16, -Math.PI / 2);
  pen.font = `600 12px ${theme.colors.font}`;
  text(pen, title, box.left, 10, "left", theme.colors.ink, box.width + 40);
  pen.font = `11px ${theme.colors.font}`;
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Heat} heat
 */
function drawHeat(pen, box, { levels, bar }) {
  const size = Math.sqrt(levels.length);
  const image = new ImageData(size, size);
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < size; row++) {
    for (let n = 0; n < size; n++) pixels[(size - 1 - row) * size + n] = theme.heat[levels[row * size + n]];
  }
  if (heatCanvas.width !== size) heatCanvas.width = heatCanvas.height = size;
  heatCanvas.getContext("2d")?.putImageData(image, 0, 0);
  pen.drawImage(heatCanvas, box.left, box.top, box.width, box.height);
  if (bar) drawColorBar(pen, box, bar);
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scale} bar
 */
function drawColorBar(pen, box, bar) {
  const left = box.left + box.width + 6;
  for (let n = 0; n < 64; n++) {
    pen.fillStyle = theme.heatColors[4 * n + 2];
    pen.fillRect(left, box.y((n + 1) / 64), 7, box.height / 64 + Math.min(n, 1));
  }
  for (const [at, label] of bar.ticks) text(pen, label, left + 10, box.y(0.03 + 0.94 * at), "left", theme.colors.quiet);
  text(pen, bar.title, left + 18, box.y(0.26), "center", theme.colors.quiet, 0, -Math.PI / 2);
}

/** A ramp leaves out the heat scale's palest part, which would vanish against the page. */
function paletteOf(/** @type {Dots} */ { ramp, legend }) {
  return ramp
    ? legend.map((_, n) => theme.heatColors[255 - Math.round((205 * n) / (legend.length - 1))])
    : theme.palette;
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Dots} dots
 */
function drawDots(pen, box, dots) {
  const [{ places, opacity, colors }, palette] = [dots, paletteOf(dots)];
  const ink = opacity.reduce((sum, value) => sum + value, 0);
  const sized = (/** @type {number} */ ink) =>
    Math.min(3, Math.max(1.1, Math.sqrt((box.width * box.height) / (ink + 1)) / 11));
  const plain = sized(ink);
  const colored = colors
    ? sized(opacity.reduce((sum, value, n) => sum + (colors[n] === NO_COLOR ? 0 : value), 0))
    : plain;
  let current = -1;
  pen.fillStyle = theme.colors.dot;
  for (let n = 0; n < opacity.length; n++) {
    if (colors && colors[n] !== current) {
      current = colors[n];
      pen.fillStyle = current === NO_COLOR ? theme.colors.faint : palette[current % palette.length];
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

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Dots} dots
 */
function drawLegend(pen, box, dots) {
  const [{ legend }, palette] = [dots, paletteOf(dots)];
  const room = Math.floor(box.height / 15) - 1;
  const left = box.left + box.width + 8;
  legend.slice(0, room).forEach((name, n) => {
    text(pen, "●", left, box.top + 8 + 15 * n, "left", palette[n % palette.length]);
    text(pen, name, left + 13, box.top + 8 + 15 * n, "left", theme.colors.ink, box.right - 22);
  });
  if (legend.length > room)
    text(pen, `${legend.length - room} more`, left, box.top + 8 + 15 * room, "left", theme.colors.quiet);
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Mark} mark
 */
function drawMark(pen, box, { places, style, text: words, opacity }) {
  const { color, width, dash = [] } = LINES[style];
  pen.globalAlpha = opacity;
  if (words) {
    const single = [...words].length === 1;
    pen.font = `600 ${single ? 17 : 12}px ${theme.colors.font}`;
    Object.assign(pen, { textAlign: single ? "center" : "left", strokeStyle: theme.colors.surface, lineWidth: 3 });
    pen.setLineDash([]);
    pen.fillStyle = theme.colors[color];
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
  if (!dash.length) Object.assign(pen, { strokeStyle: theme.colors.surface, lineWidth: width + 1.6 }).stroke(); // stands out among dots
  Object.assign(pen, { strokeStyle: theme.colors[color], lineWidth: width }).stroke();
}

/**
 * @param {HTMLCanvasElement | OffscreenCanvas} canvas
 * @param {number} width
 * @param {number} height
 * @param {number} density
 */
function penOf(canvas, width, height, density) {
  const [across, down] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.setTransform(density, 0, 0, density, 0, 0);
  return pen;
}

/**
 * @param {Pen} pen
 * @param {Picture} picture
 * @param {number} width
 * @param {number} height
 */
function draw(pen, picture, width, height) {
  theme ??= readTheme();
  Object.assign(pen, {
    font: `11px ${theme.colors.font}`,
    textBaseline: "middle",
    lineJoin: "round",
    fillStyle: theme.colors.surface,
  });
  pen.fillRect(0, 0, width, height);

  const widest = (/** @type {string[]} */ labels) =>
    Math.max(0, ...labels.map((label) => pen.measureText(label).width));
  const legend = picture.dots?.legend ?? [];
  const colorBar = picture.heat?.bar ? 62 : 0;
  const right = colorBar || (legend.length ? Math.min(140, widest(legend) + 30) : picture.x ? 10 : 1);
  const left =
    picture.y?.title || picture.y?.ticks.length
      ? Math.max(50, 24 + widest(picture.y.ticks.map(([, label]) => label)))
      : 1;
  const top = !picture.x ? 1 : picture.title ? 22 : 8;
  const [across, down] = [width - left - right, height - top - (picture.x?.title ? 36 : picture.x ? 20 : 1)];
  /** @type {Box} */
  const box = {
    left,
    top,
    right,
    width: across,
    height: down,
    x: (at) => left + at * across,
    y: (at) => top + (1 - at) * down,
  };

  if (picture.heat) drawHeat(pen, box, picture.heat);
  drawAxes(pen, box, picture);
  if (picture.dots) drawLegend(pen, box, picture.dots);
  pen.save();
  pen.beginPath();
  pen.rect(box.left, box.top, box.width, box.height);
  pen.clip();
  if (picture.dots) drawDots(pen, box, picture.dots);
  for (const mark of picture.marks) drawMark(pen, box, mark);
  pen.restore();
  return box;
}

/** @param {HTMLCanvasElement} canvas */
function repaint(canvas) {
  const state = states.get(canvas);
  if (state?.width)
    state.box = draw(
      penOf(canvas, state.width, state.height, devicePixelRatio),
      state.picture,
      state.width,
      state.height,
    );
}

const sizes = new ResizeObserver((changes) => {
  for (const { target, contentRect } of changes) {
    Object.assign(states.get(target) ?? {}, { width: contentRect.width, height: contentRect.height });
    repaint(/** @type {HTMLCanvasElement} */ (target));
  }
});

/**
 * @param {HTMLCanvasElement | null} canvas
 * @param {Picture} picture
 */
export function paint(canvas, picture) {
  if (!canvas) return;
  if (!states.has(canvas)) sizes.observe(canvas);
  states.set(canvas, {
    ...(states.get(canvas) ?? { width: canvas.clientWidth, height: canvas.clientHeight }),
    picture,
  });
  repaint(canvas);
}

/** A canvas's picture, and the box that it was drawn in. */
export const painted = (/** @type {Element} */ canvas) => states.get(canvas);

/**
 * For print: on white whatever the theme, and no smaller than a column of a journal.
 * @param {HTMLCanvasElement} canvas
 * @param {number} density pixels per pixel on screen
 * @param {{document(width: number, height: number): string} | null} svgPen without one, the image is a PNG
 */
export function printed(canvas, density, svgPen) {
  const state = /** @type {Painted} */ (states.get(canvas));
  const [width, height] = [Math.max(420, state.width), Math.max(340, state.height)].map(Math.round);
  const [root, sheet] = [document.documentElement.dataset, new OffscreenCanvas(1, 1)];
  const chosen = root.theme;
  root.theme = "light";
  theme = readTheme();
  draw(/** @type {Pen} */ (svgPen ?? penOf(sheet, width, height, density)), state.picture, width, height);
  root.theme = chosen;
  theme = readTheme();
  return svgPen ? new Blob([svgPen.document(width, height)], { type: "image/svg+xml" }) : sheet.convertToBlob();
}

export function repaintAll() {
  theme = readTheme();
  document.querySelectorAll("canvas").forEach(repaint);
}
