// The frame of a time line, which zooms and pans. What it shows is its *content*, which has:
//   first, last           its times
//   titles, isTall        of its rows
//   key(chart, view)      pairs of a name and a function that draws its sign. It is called before each `draw`.
//   draw(view, top)       gives the `picture` and its `bottom`
//   describe(y, at, view), rows(view), and perhaps click(x, y, adds, view)
// A `view` has the times `from` and `to`, their pixels `left` and `right`, and the scale `x`. If it `isNarrow`, the
// titles stand above their rows.
import { AXIS_HEIGHT, bottomAxis, endChart, label, labelRoom, legend, linearScale, newChart } from "./axes.js";
import { clamp } from "./data.js";
import { button, html, svg } from "./dom.js";
import { figure } from "./figure.js";
import { selectedSpan, selectSpan } from "./selection.js";
import { time } from "./units.js";

const SHORTEST_VIEW = 20;
const TICK_ROW = 20;
const NARROW_VIEW = 600;
export const LONGEST_KEY = 220;

/** A link keeps the `span()` that a time line shows, and can `set` it. This one makes it the selection's. */
export const selectionLink = { span: selectedSpan, set: selectSpan };

export class TimeLine {
  readout = html("p", { class: "readout" });
  range = html("span", { class: "remark", role: "status" });
  band = svg("rect", { y: 0, height: "100%", fill: "var(--accent)", opacity: 0.2 });

  /** Without a `link` it keeps its span to itself. With one, call `update()` when that has changed. */
  constructor(options, content, link) {
    let own = [-Infinity, Infinity];
    const set = (from, to) => {
      own = [from, to];
      this.update();
    };
    Object.assign(this, { content, link: link ?? { span: () => own, set }, first: content.first });
    this.last = Math.max(content.last, content.first + SHORTEST_VIEW);
    this.element = figure({
      ...options,
      kind: link ? "timeline live" : "timeline",
      controls: [
        options.controls,
        button("+", () => this.zoom(0.5), { "aria-label": "Zoom in" }),
        button("−", () => this.zoom(2), { "aria-label": "Zoom out" }),
        button("←", () => this.pan(-0.25), { "aria-label": "Earlier" }),
        button("→", () => this.pan(0.25), { "aria-label": "Later" }),
        button("Reset zoom", () => this.show(this.first, this.last)),
        options.moreControls,
        this.range,
      ],
      footer: this.readout,
      draw: (width) => this.draw(width),
      rows: () => content.rows(this.view),
    });
    const markRow = this.element.point;
    this.element.point = ({ row, from = 0, to = 0 }) => {
      if (to > from) this.show(from, to, false);
      markRow({ row });
    };
    this.listen(this.element.drawing);
    this.update();
  }

  update() {
    const [from, to] = this.link.span();
    this.from = from > -Infinity ? from : Math.min(this.first, to - SHORTEST_VIEW);
    this.to = Math.max(to < Infinity ? to : this.last, this.from + 1);
    this.range.textContent = `Showing ${time(this.to - this.from)} of ${time(this.last - this.first)}`;
    this.element.redraw();
  }

  // The ends are rounded to less than a pixel, and left open where they reach those of the content.
  show(from, to, settled) {
    const whole = this.last - this.first;
    const length = Math.min(Math.max(to - from, SHORTEST_VIEW), whole);
    const start = clamp(from, this.first, this.last - length);
    const unit = Math.max(10 ** Math.floor(Math.log10(length / 1000)), 1, this.link.shortest ?? 0);
    const low = Math.round(start / unit) * unit;
    const high = Math.max(Math.round((start + length) / unit) * unit, low + unit);
    this.link.set(start > this.first ? low : -Infinity, start + length < this.last ? high : Infinity, settled);
  }

  zoom(factor, about = (this.from + this.to) / 2, settled = true) {
    const reach = factor > 1 ? (this.link.shortest ?? 0) / 2 : 0; // Rounding must not undo it.
    this.show(about - (about - this.from) * factor - reach, about + (this.to - about) * factor + reach, settled);
  }

  pan(share, settled) {
    const step = Math.sign(share) * Math.max((this.to - this.from) * Math.abs(share), this.link.shortest ?? 0);
    this.show(this.from + step, this.to + step, settled);
  }

  timeAt(event) {
    const { left, right } = this.view;
    const x = event.clientX - this.element.drawing.getBoundingClientRect().left;
    return this.from + clamp((x - left) / (right - left), 0, 1) * (this.to - this.from);
  }

  listen(drawing) {
    const zoomBy = (factor) => (settled) => this.zoom(factor, undefined, settled);
    const keys = {
      "+": zoomBy(0.5),
      "=": zoomBy(0.5),
      "-": zoomBy(2),
      ArrowLeft: (settled) => this.pan(-0.25, settled),
      ArrowRight: (settled) => this.pan(0.25, settled),
      Escape: () => this.show(this.first, this.last),
    };
    drawing.tabIndex = 0;
    drawing.setAttribute("role", "application");
    drawing.setAttribute("aria-label", "Time line. Plus and minus zoom, left and right move, Escape shows all.");
    drawing.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key](!event.repeat);
    });
    drawing.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), this.timeAt(event), false);
      },
      { passive: false },
    );
    drawing.addEventListener("pointerdown", (event) => {
      if (event.button || event.target === drawing) return;
      this.anchor = this.timeAt(event);
      drawing.setPointerCapture(event.pointerId);
    });
    drawing.addEventListener("pointermove", (event) => this.point(event));
    drawing.addEventListener("pointerup", (event) => this.release(event));
    drawing.addEventListener("lostpointercapture", () => {
      this.anchor = undefined;
      this.band.remove();
    });
  }

  /** Where the pointer is in the chart. */
  placeOf({ clientX, clientY }) {
    const { left, top } = this.element.drawing.firstChild.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  point(event) {
    if (!this.view) return;
    const [at, { x }] = [this.timeAt(event), this.view];
    this.readout.textContent = this.content.describe(this.placeOf(event)[1], at, this.view);
    if (this.anchor === undefined) return;
    this.band.setAttribute("x", x(Math.min(at, this.anchor)));
    this.band.setAttribute("width", Math.abs(x(at) - x(this.anchor)));
    this.element.drawing.firstChild.append(this.band);
  }

  release(event) {
    if (this.anchor === undefined) return;
    this.point(event);
    const [from, to] = [this.anchor, this.timeAt(event)].sort((a, b) => a - b);
    if (this.view.x(to) - this.view.x(from) > 4) this.show(from, to);
    else this.content.click?.(...this.placeOf(event), event.ctrlKey || event.metaKey || event.shiftKey, this.view);
  }

  draw(width) {
    const chart = newChart(width);
    const { from, to, content } = this;
    const isNarrow = width < NARROW_VIEW;
    const [left, right] = [isNarrow ? 4 : labelRoom(content.titles, width, 0.25), width - 12];
    const x = linearScale({ low: from, high: to, unit: "ns", title: "Time" }, left, right, 110);
    this.view = { from, to, left, right, x, isNarrow };
    const key = content.key(chart, this.view);
    const names = key.map(([name]) => name);
    // The axis below many rows may be out of sight.
    const { isTall } = content;
    const top =
      (key.length ? legend(chart, names, isNarrow ? 0 : left, (i, ...place) => key[i][1](...place)) : 4) +
      (isTall ? TICK_ROW : 0);
    const { picture, bottom } = content.draw(this.view, top);
    chart.append(
      svg(
        "g",
        null,
        isTall && label(0, top - 12, x.title, "start", "faint"),
        x.ticks
          .filter(([value]) => isTall && x(value) > 70 && x(value) < right - 20)
          .map(([value, text]) => label(x(value), top - 12, text, "middle", "faint")),
        bottomAxis(x, left, right, top - 3, bottom),
        picture,
      ),
    );
    return endChart(chart, bottom + AXIS_HEIGHT);
  }
}
