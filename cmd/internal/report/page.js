"use strict";
// Draws the charts that chart.go describes. Users' text only ever goes into
// text nodes, never into markup.

const charts = JSON.parse(document.getElementById("charts").textContent);
const heights = { candles: 280, bars: 80, line: 120 };
const margin = { top: 22, right: 76, bottom: 24, between: 30 };
const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

function add(parent, tag, attributes = {}, text) {
  const svg = tag === "svg" || parent instanceof SVGElement;
  const node = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

// roundStep returns the smallest of 1, 2 or 5 times a power of ten that is at least rough.
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find(m => m * power >= rough);
}

// multiples counts instead of adding up, so that it ends even where step is lost in rounding.
function multiples(step, low, high) {
  const first = Math.ceil(low / step), count = Math.min(50, Math.floor(high / step) - first + 1);
  return Array.from({ length: count > 0 ? count : 0 }, (_, i) => (first + i) * step);
}

function number(value, digits = 10) {
  if (value === null) return "null";
  if (Math.abs(value) >= 1e15 || (value !== 0 && Math.abs(value) < 1e-6)) return value.toExponential(3);
  return (value + 0).toLocaleString("en-US", { maximumSignificantDigits: Number.isInteger(value) ? 21 : digits });
}

// timeTicks returns round places on the axis, with their labels. shiftAt gives the zone's offset.
function timeTicks(axis, low, high, count, shiftAt) {
  const rough = (high - low) / count;
  if (axis === "row") return multiples(roundStep(Math.max(1, rough)), low, high).map(x => [x, number(x)]);
  const steps = [SECOND, MINUTE].flatMap(unit => [1, 2, 5, 10, 15, 30].map(n => n * unit)).concat([1, 2, 3, 6, 12].map(n => n * HOUR));
  const step = rough < 500 ? roundStep(Math.max(1, rough)) : steps.find(s => s >= rough) ?? DAY * roundStep(Math.max(1, rough / DAY));
  return multiples(step, low + shiftAt(low), high + shiftAt(high)).map(wall => {
    const [date, time = ""] = (new Date(wall).toJSON() ?? "").split("T");
    const midnight = wall % DAY === 0;
    let label = time.slice(0, step < SECOND ? 12 : step < MINUTE ? 8 : 5);
    if (midnight && axis === "date") label = date;
    if (midnight && axis === "clock" && wall !== 0) label = `day ${wall / DAY + 1}`;
    return [wall - shiftAt(wall - shiftAt(wall)), label];
  });
}

class Chart {
  constructor(figure, data) {
    this.data = data;
    this.series = data.series.find(s => s.marks.length > 0) ?? data.series[0];
    const caption = add(figure, "figcaption");
    if (data.series.length > 1 || this.series.key !== "") this.addChoice(caption);
    this.readout = add(caption, "output");
    this.hint = add(caption, "label", {}, "drag to zoom");
    this.reset = add(caption, "button", {}, "Show all");
    this.reset.onclick = () => this.zoom(null);
    this.svg = add(figure, "svg", { role: "img", "aria-label": data.columns.join(", ") });
    this.listen();
    this.zoom(null);
  }

  addChoice(caption) {
    const select = add(add(caption, "label", {}, this.data.keyName + " "), "select");
    for (const s of this.data.series) add(select, "option", {}, s.key + (s.marks.length ? ` (${s.marks.length} differ)` : ""));
    select.selectedIndex = this.data.series.indexOf(this.series);
    select.onchange = () => {
      this.series = this.data.series[select.selectedIndex];
      this.draw();
    };
  }

  // listen moves the readout with the pointer, and zooms to a stretch that is dragged over.
  listen() {
    const at = event => Math.max(0, Math.min(this.width, event.clientX - this.svg.getBoundingClientRect().left));
    let from = null;
    this.svg.onpointerdown = event => {
      from = at(event);
      this.svg.setPointerCapture(event.pointerId);
    };
    this.svg.onpointermove = event => {
      this.point(at(event));
      if (from === null) return;
      this.selection.setAttribute("x", Math.min(from, at(event)));
      this.selection.setAttribute("width", Math.abs(at(event) - from));
    };
    this.svg.onpointerup = this.svg.onpointercancel = event => {
      const ends = [from, at(event)].sort((a, b) => a - b);
      const dragged = from !== null && event.type === "pointerup" && ends[1] - ends[0] > 5;
      from = null;
      this.selection.setAttribute("width", 0);
      if (dragged) this.zoom(ends.map(px => this.xAt(px)));
    };
    this.svg.ondblclick = () => this.zoom(null);
  }

  zoom(range) {
    this.range = range && range[1] > range[0] ? range : null;
    [this.reset.hidden, this.hint.hidden] = [!this.range, !!this.range];
    this.draw();
  }

  px(x) { return Math.round((x - this.low) / (this.high - this.low) * this.width * 10) / 10; }
  xAt(px) { return this.low + px / this.width * (this.high - this.low); }

  nearest(x) {
    const xs = this.series.x, after = xs.findIndex(value => value >= x);
    if (after < 0) return xs.length - 1;
    return after > 0 && x - xs[after - 1] < xs[after] - x ? after - 1 : after;
  }

  // scale sets the stretch of time that is shown, the points in it, and the width of a bar.
  scale() {
    const xs = this.series.x;
    const gaps = xs.slice(1).map((x, i) => x - xs[i]).filter(gap => gap > 0).sort((a, b) => a - b);
    const gap = gaps[Math.floor(gaps.length / 10)] ?? (this.data.axis === "row" ? 1 : MINUTE);
    const all = xs.concat(this.series.marks.map(m => m.x));
    [this.low, this.high] = this.range ?? [Math.min(...all) - gap, Math.max(...all) + gap];
    this.width = Math.max(100, this.svg.clientWidth - margin.right);
    this.bar = Math.max(0.6, Math.min(28, 0.7 * gap / (this.high - this.low) * this.width));
    this.shown = [...xs.keys()].filter(i => xs[i] >= this.low && xs[i] <= this.high);
  }

  draw() {
    this.scale();
    this.svg.replaceChildren();
    const alone = this.data.panels.length === 1;
    const sizes = this.data.panels.map(p => alone ? Math.max(heights[p.kind], p.kind === "bars" ? 100 : 240) : heights[p.kind]);
    const bottom = sizes.reduce((sum, size) => sum + size + margin.between, margin.top - margin.between);
    this.svg.setAttribute("height", bottom + margin.bottom);
    const shiftAt = x => this.series.shift[this.nearest(x)] ?? 0;
    for (const [x, label] of timeTicks(this.data.axis, this.low, this.high, this.width / 100, shiftAt)) {
      const px = this.px(x);
      add(this.svg, "line", { class: "grid", x1: px, x2: px, y1: margin.top, y2: bottom });
      add(this.svg, "text", { x: px, y: bottom + 16, "text-anchor": px < 35 ? "start" : "middle" }, label);
    }
    let top = margin.top;
    this.data.panels.forEach((panel, n) => {
      this.drawPanel(panel, n, top, sizes[n]);
      top += sizes[n] + margin.between;
    });
    for (const mark of this.series.marks.filter(m => m.x >= this.low && m.x <= this.high)) {
      const px = this.px(mark.x);
      add(this.svg, "line", { class: "mark " + mark.kind, x1: px, x2: px, y1: margin.top, y2: bottom });
      add(add(this.svg, "path", { class: "mark " + mark.kind, d: `M${px},${margin.top + 2}l-4,-7h8z` }), "title", {}, mark.text);
    }
    this.selection = add(this.svg, "rect", { class: "selection", y: margin.top, height: bottom - margin.top, width: 0 });
    this.cursor = add(this.svg, "path", { class: "cursor" });
    this.bottom = bottom;
    this.read(this.shown.at(-1) ?? 0, []);
  }

  drawPanel(panel, n, top, height) {
    const s = this.series;
    const lists = panel.columns.flatMap(c => [s.values[c], s.lows?.[c] ?? [], s.highs?.[c] ?? []]);
    let low = panel.kind === "bars" ? 0 : Infinity, high = -low;
    for (const list of lists) {
      for (const value of this.shown.map(i => list[i] ?? null).filter(v => v !== null)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
    if (low > high) [low, high] = [0, 1];
    const pad = (high - low) * 0.06 || Math.abs(high) * 0.01 || 1;
    [low, high] = [panel.kind === "bars" && low === 0 ? 0 : low - pad, high + pad];
    const y = value => Math.round((top + (high - value) / (high - low) * height) * 10) / 10;
    for (const value of multiples(roundStep((high - low) / (height / 32)), low, high)) {
      add(this.svg, "line", { class: "grid", x1: 0, x2: this.width, y1: y(value), y2: y(value) });
      const label = Math.abs(value) >= 1e8 ? value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 6 }) : number(value);
      add(this.svg, "text", { x: this.width + 8, y: y(value) + 4 }, label);
    }
    add(this.svg, "text", { class: "title", x: 0, y: top - 9 }, panel.columns.map(c => this.data.columns[c]).join(" · "));
    if (panel.kind === "bars") return this.drawBars(s.values[panel.columns[0]], y);
    if (panel.kind === "line") return this.drawLine(panel.columns[0], y, `line pen${n % 3}`, true);
    this.drawCandles(panel.columns.map(c => s.values[c]), y);
    panel.columns.slice(4).forEach((c, i) => this.drawLine(c, y, `line over pen${i % 3}`, false));
  }

  // box returns the outline of a bar or of a candle's body.
  box(i, y1, y2, width) { return `M${(this.px(this.series.x[i]) - width / 2).toFixed(1)},${y1}h${width.toFixed(1)}V${y2}h-${width.toFixed(1)}z`; }

  direction(i) {
    const { kind, columns } = this.data.panels[0];
    if (kind !== "candles") return "plain";
    return this.series.values[columns[3]][i] < this.series.values[columns[0]][i] ? "down" : "up";
  }

  // drawShapes joins all shapes of one colour into one path, which keeps the page quick.
  drawShapes(kind, shape) {
    const paths = {};
    for (const i of this.shown) paths[this.direction(i)] = (paths[this.direction(i)] ?? "") + shape(i);
    for (const [direction, d] of Object.entries(paths)) add(this.svg, "path", { class: `${kind} ${direction}`, d });
  }

  drawCandles([open, high, low, close], y) {
    this.drawShapes("candles", i => [open, high, low, close].some(list => list[i] === null) ? "" :
      `M${this.px(this.series.x[i])},${y(high[i])}V${y(low[i])}` + this.box(i, y(open[i]), y(close[i]), Math.max(0, this.bar - 1)));
  }

  drawBars(values, y) {
    this.drawShapes("bars", i => values[i] ? this.box(i, y(0), y(values[i]), this.bar) : "");
  }

  drawLine(column, y, style, alone) {
    const s = this.series, values = s.values[column];
    let line = "", dots = "", range = "";
    for (const i of this.shown.filter(i => values[i] !== null)) {
      const px = this.px(s.x[i]), joined = line !== "" && values[i - 1] !== null;
      line += `${joined ? "L" : "M"}${px},${y(values[i])}`;
      if (alone && (this.shown.length < 60 || (!joined && values[i + 1] === null))) dots += `M${px},${y(values[i])}h0`;
      if (alone && s.stride > 1) range += `M${px},${y(s.lows[column][i])}V${y(s.highs[column][i])}`;
    }
    if (range) add(this.svg, "path", { class: style + " range", d: range });
    add(this.svg, "path", { class: style, d: line });
    if (dots) add(this.svg, "path", { class: style + " dots", d: dots });
  }

  point(px) {
    const i = this.nearest(this.xAt(px));
    this.cursor.setAttribute("d", `M${this.px(this.series.x[i])},${margin.top}V${this.bottom}`);
    this.read(i, this.series.marks.filter(m => m.x === this.series.x[i] || Math.abs(this.px(m.x) - px) < 4));
  }

  read(i, marks) {
    const s = this.series;
    this.readout.replaceChildren();
    add(this.readout, "b", {}, s.labels[i] + (s.stride > 1 ? ` and on, up to ${number(s.stride)} rows` : ""));
    this.data.columns.forEach((name, c) => add(add(this.readout, "span", {}, name + " "), "b", {}, number(s.values[c][i])));
    for (const mark of marks.slice(0, 2)) add(this.readout, "span", { class: "mark " + mark.kind }, mark.text);
  }
}

// One run is shown at a time: the one in the address, else the first that did
// not pass. Its charts are drawn when it first is.
const drawn = new Map();

function show() {
  const runs = [...document.querySelectorAll(".run")];
  const current = runs.find(run => "#" + run.id === location.hash) ?? runs.find(run => run.matches(".failed, .error")) ?? runs[0];
  for (const run of runs) run.hidden = run !== current;
  for (const link of document.querySelectorAll("nav a")) link.toggleAttribute("aria-current", link.hash === "#" + current.id);
  for (const figure of current.querySelectorAll("figure")) {
    if (drawn.has(figure)) drawn.get(figure).draw();
    else drawn.set(figure, new Chart(figure, charts[figure.dataset.chart]));
  }
}

addEventListener("hashchange", show);
addEventListener("resize", show);
show();
