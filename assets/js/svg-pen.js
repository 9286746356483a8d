// Stands in for a canvas's 2-D context and records SVG, so that paint.js draws both from one description.

export class SvgPen {
  /** @type {string[]} */
  parts = [];
  /** @type {object[]} */
  stack = [];
  state = { move: "", clipped: false, dash: [] };
  ruler = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  font = "";
  fillStyle = "";
  strokeStyle = "";
  textAlign = "left";
  path = "";
  disc = {};
  globalAlpha = 1;
  lineWidth = 1;

  add(tag, attributes, text = "") {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    const shared = { opacity: this.globalAlpha < 1 && this.globalAlpha, transform: this.state.move };
    for (const [name, value] of Object.entries({ ...attributes, ...shared })) {
      if (value || value === 0)
        element.setAttribute(name, String(typeof value === "number" ? +value.toFixed(2) : value));
    }
    element.textContent = text;
    this.parts.push(new XMLSerializer().serializeToString(element).replace(/ xmlns="[^"]*"/, ""));
  }

  save() {
    const { font, fillStyle, strokeStyle, lineWidth, globalAlpha, textAlign } = this;
    this.stack.push({ font, fillStyle, strokeStyle, lineWidth, globalAlpha, textAlign, state: this.state });
    this.state = { ...this.state, clipped: false };
  }

  restore() {
    if (this.state.clipped) this.parts.push("</g>");
    Object.assign(this, this.stack.pop());
  }

  clip() {
    this.parts.push(`<clipPath id="box"><path d="${this.path}"/></clipPath><g clip-path="url(#box)">`);
    this.state.clipped = true;
  }

  get outline() {
    return {
      fill: "none",
      stroke: this.strokeStyle,
      "stroke-width": this.lineWidth,
      "stroke-dasharray": this.state.dash.join(" "),
    };
  }

  lettering(x, y) {
    const anchor = { left: "start", center: "middle", right: "end" }[this.textAlign];
    return { x, y, dy: "0.35em", "text-anchor": anchor, style: `font: ${this.font}` };
  }

  setLineDash = (dash) => (this.state.dash = dash);
  translate = (x, y) => (this.state.move += `translate(${x} ${y})`);
  rotate = (angle) => (this.state.move += angle ? `rotate(${(angle * 180) / Math.PI})` : "");
  measureText = (text) => Object.assign(this.ruler, { font: this.font }).measureText(text);
  beginPath = () => Object.assign(this, { path: "", disc: null });
  lineTo = (x, y) => (this.path += `${this.path ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`);
  rect = (x, y, width, height) => (this.path = `M${x} ${y}h${width}v${height}h${-width}z`);
  arc = (cx, cy, r) => (this.disc = { cx, cy, r });
  fill = () => this.add("circle", { ...this.disc, fill: this.fillStyle });
  stroke = () => this.add("path", { d: this.path, ...this.outline });
  fillRect = (x, y, width, height) => this.add("rect", { x, y, width, height, fill: this.fillStyle });
  strokeRect = (x, y, width, height) => this.add("rect", { x, y, width, height, ...this.outline });
  fillText = (text, x, y) => this.add("text", { ...this.lettering(x, y), fill: this.fillStyle }, text);
  strokeText = (text, x, y) => this.add("text", { ...this.lettering(x, y), ...this.outline }, text);
  drawImage = (canvas, x, y, width, height) =>
    this.add("image", { x, y, width, height, preserveAspectRatio: "none", href: canvas.toDataURL() });

  document(width, height) {
    const size = `width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"`;
    return `<svg xmlns="http://www.w3.org/2000/svg" ${size}>${this.parts.join("\n")}</svg>`;
  }
}
