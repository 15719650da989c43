// A time line that zooms and pans.
import {
  AXIS_HEIGHT,
  bottomAxis,
  endChart,
  fitted,
  swatch,
  label,
  labelRoom,
  legend,
  linearScale,
  newChart,
} from "./axes.js";
import { clamp, groupBy, least, most, sum } from "./data.js";
import { button, html, searchBox, svg } from "./dom.js";
import { figure } from "./figure.js";
import { describeSpan, drawTracks, markerKey, paintTracks, readTracks, spanAt } from "./tracks.js";
import { counted, time } from "./units.js";

const SHORTEST_VIEW = 20;
const TICK_ROW = 20;
const FEW_ROWS = 16;
const LONGEST_KEY = 220;

function trackRemarks(tracks) {
  const grain = most(tracks, (track) => track.grain);
  const tooDeep = sum(tracks, (track) => track.tooDeep);
  return [
    grain > 0 &&
      `To keep the page small, what is shorter than ${time(grain)} may be merged with its neighbours, into a bar as tall as they are busy. A report with --from and --to shows a part in more detail.`,
    tooDeep && `Left out for their depth: ${counted(tooDeep, "call")}.`,
  ];
}

class TimeLine {
  readout = html("p", { class: "readout" });
  range = html("span", { class: "remark", role: "status" });
  band = svg("rect", { y: 0, height: "100%", fill: "var(--accent)", opacity: 0.2 });
  wanted = "";

  constructor(options, { tracks, stops }) {
    const spans = tracks.flatMap((track) => track.rows.flat());
    const markers = tracks.flatMap((track) => track.markers);
    const instants = [...spans.flatMap(({ start, end }) => [start, end]), ...markers.map(({ at }) => at)];
    const first = instants.length ? least(instants, (at) => at) : 0;
    const signs = [...groupBy(markers, ({ name }) => name).values()].map(([marker]) => marker);
    Object.assign(this, { tracks, stops, first, signs: signs.sort((a, b) => a.shape - b.shape) });
    this.last = Math.max(
      most(instants, (at) => at),
      first + SHORTEST_VIEW,
    );
    this.colors = paintTracks(tracks);
    this.element = figure({
      ...options,
      kind: "timeline",
      controls: [options.controls, this.controls(options.title)],
      footer: this.readout,
      draw: (width) => this.draw(width),
      rows: () => this.rows(),
      remarks: [...trackRemarks(tracks), ...options.remarks],
    });
    this.listen(this.element.drawing);
    this.show(this.first, this.last);
  }

  controls(title) {
    const search = searchBox(`Search ${title.toLowerCase()}`, (wanted) => {
      this.wanted = wanted;
      this.element.redraw();
    });
    const stops = [...groupBy(this.stops, (stop) => stop.label)].map(([text, own]) => {
      let turn = 0;
      return button(text, () => this.show(...own[turn++ % own.length].numbers));
    });
    return [
      button("+", () => this.zoom(0.5), { "aria-label": "Zoom in" }),
      button("−", () => this.zoom(2), { "aria-label": "Zoom out" }),
      button("←", () => this.pan(-0.25), { "aria-label": "Earlier" }),
      button("→", () => this.pan(0.25), { "aria-label": "Later" }),
      button("Reset zoom", () => this.show(this.first, this.last)),
      search,
      stops,
      this.range,
    ];
  }

  show(from, to) {
    const length = clamp(to - from, SHORTEST_VIEW, this.last - this.first);
    this.from = clamp(from, this.first, this.last - length);
    this.to = this.from + length;
    this.range.textContent = `Showing ${time(Math.round(length))} of ${time(this.last - this.first)}`;
    this.element.redraw();
  }

  zoom(factor, about = (this.from + this.to) / 2) {
    this.show(about - (about - this.from) * factor, about + (this.to - about) * factor);
  }

  pan(share) {
    const step = (this.to - this.from) * share;
    this.show(this.from + step, this.to + step);
  }

  timeAt(event) {
    const { left, right } = this.view;
    const x = event.clientX - this.element.drawing.getBoundingClientRect().left;
    return this.from + clamp((x - left) / (right - left), 0, 1) * (this.to - this.from);
  }

  listen(drawing) {
    const reset = () => this.show(this.first, this.last);
    const keys = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      ArrowLeft: () => this.pan(-0.25),
      ArrowRight: () => this.pan(0.25),
      Escape: reset,
    };
    drawing.tabIndex = 0;
    drawing.setAttribute("role", "application");
    drawing.setAttribute("aria-label", "Time line. Plus and minus zoom, left and right move, Escape shows all.");
    drawing.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    drawing.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), this.timeAt(event));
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

  point(event) {
    const [at, { x }, chart] = [this.timeAt(event), this.view, this.element.drawing.firstChild];
    const { track, span } = spanAt(
      this.tracks,
      event.clientY - chart.getBoundingClientRect().top,
      at,
      (this.to - this.from) / 500,
    );
    this.readout.textContent = span ? describeSpan(track, span) : "";
    if (this.anchor === undefined) return;
    this.band.setAttribute("x", x(Math.min(at, this.anchor)));
    this.band.setAttribute("width", Math.abs(x(at) - x(this.anchor)));
    chart.append(this.band);
  }

  release(event) {
    this.point(event);
    const [from, to] = [this.anchor, this.timeAt(event)].sort((a, b) => a - b);
    if (this.view.x(to) - this.view.x(from) > 4) this.show(from, to);
  }

  draw(width) {
    const chart = newChart(width);
    const { from, to, wanted, tracks, signs } = this;
    const [left, right] = [
      labelRoom(
        tracks.map((track) => track.title),
        width,
        0.25,
      ),
      width - 12,
    ];
    const x = linearScale({ low: from, high: to, unit: "ns", title: "Time" }, left, right, 110);
    this.view = { from, to, left, right, x, wanted };
    const names = [...signs.map(({ name }) => name), ...this.colors.map(([name]) => fitted(name, LONGEST_KEY))];
    const sign = (i, ...place) =>
      i < signs.length ? markerKey(signs[i].shape, ...place) : swatch(...place, this.colors[i - signs.length][1]);
    // The axis below many tracks may be out of sight.
    const tall = sum(tracks, (track) => track.rows.length) > FEW_ROWS;
    const top = (names.length ? legend(chart, names, width < 600 ? 0 : left, sign) : 4) + (tall ? TICK_ROW : 0);
    const { picture, bottom } = drawTracks(tracks, this.view, top);
    chart.append(
      svg(
        "g",
        null,
        tall && label(0, top - 12, x.title, "start", "faint"),
        x.ticks
          .filter(([value]) => tall && x(value) > 70 && x(value) < right - 20)
          .map(([value, text]) => label(x(value), top - 12, text, "middle", "faint")),
        bottomAxis(x, left, right, top - 3, bottom),
        picture,
      ),
    );
    return endChart(chart, bottom + AXIS_HEIGHT);
  }

  rows() {
    return this.tracks.flatMap((track) =>
      track.rows.flatMap((spans, depth) =>
        spans
          .filter((span) => span.end >= this.from && span.start <= this.to)
          .map((span) => ({
            track: track.title,
            depth,
            name: span.name,
            start_ns: span.start,
            end_ns: span.end,
            count: span.merged,
            busy_ns: span.busy,
          })),
      ),
    );
  }
}

export function timeLineCard(block, options) {
  const view = new TimeLine({ ...options, title: options.title ?? "Time line" }, readTracks(block));
  const markRow = view.element.point;
  const point = ({ row, from = 0, to = 0 }) => {
    if (to > from) view.show(from, to);
    markRow({ row });
  };
  return Object.assign(view.element, { point });
}
