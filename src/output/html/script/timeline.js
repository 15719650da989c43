// A time line that zooms and pans, and the one that all sources of a report share.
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
import { clamp, least, most, sum } from "./data.js";
import { button, html, searchBox, svg } from "./dom.js";
import { figure } from "./figure.js";
import { describeRun, drawLanes, paintLanes, readLanes, runAt } from "./lanes.js";
import { counted, time } from "./units.js";

const SHORTEST_VIEW = 20;
const TICK_ROW = 20;
const FEW_ROWS = 16;
const LONGEST_KEY = 220;

function laneRemarks(lanes) {
  const grain = most(lanes, (lane) => lane.grain);
  const tooDeep = sum(lanes, (lane) => lane.too_deep);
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

  constructor(options, lanes) {
    const runs = lanes.flatMap((lane) => lane.rows.flat());
    Object.assign(this, {
      lanes,
      key: options.key,
      first: Math.min(
        least(runs, (run) => run.start),
        options.first ?? Infinity,
      ),
    });
    this.last = Math.max(
      most(runs, (run) => run.end),
      options.last ?? this.first,
      this.first + SHORTEST_VIEW,
    );
    this.colors = paintLanes(lanes);
    this.element = figure({
      ...options,
      kind: "timeline",
      controls: this.controls(options.title),
      footer: this.readout,
      draw: (width) => this.draw(width),
      rows: () => this.rows(),
      remark: () => [...laneRemarks(lanes), ...(options.remarks ?? [])],
    });
    this.listen(this.element.drawing);
    this.show(this.first, this.last);
  }

  controls(title) {
    const search = searchBox(`Search ${title.toLowerCase()}`, (wanted) => {
      this.wanted = wanted;
      this.element.redraw();
    });
    return [
      button("+", () => this.zoom(0.5), { "aria-label": "Zoom in" }),
      button("−", () => this.zoom(2), { "aria-label": "Zoom out" }),
      button("←", () => this.pan(-0.25), { "aria-label": "Earlier" }),
      button("→", () => this.pan(0.25), { "aria-label": "Later" }),
      button("Reset zoom", () => this.show(this.first, this.last)),
      search,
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
    const { lane, run } = runAt(
      this.lanes,
      event.clientY - chart.getBoundingClientRect().top,
      at,
      (this.to - this.from) / 500,
    );
    this.readout.textContent = run ? describeRun(lane, run) : "";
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
    const { from, to, wanted, lanes, key } = this;
    const [left, right] = [
      labelRoom(
        lanes.map((lane) => lane.title),
        width,
        0.25,
      ),
      width - 12,
    ];
    const x = linearScale({ low: from, high: to, unit: "ns", title: "Time" }, left, right, 110);
    this.view = { from, to, left, right, x, wanted };
    const signs = key?.names ?? [];
    const names = [...signs, ...this.colors.map(([name]) => fitted(name, LONGEST_KEY))];
    const sign = (i, ...place) =>
      i < signs.length ? key.draw(i, ...place) : swatch(...place, this.colors[i - signs.length][1]);
    // The axis below many lanes may be out of sight.
    const tall = sum(lanes, (lane) => lane.rows.length) > FEW_ROWS;
    const top = (names.length ? legend(chart, names, width < 600 ? 0 : left, sign) : 4) + (tall ? TICK_ROW : 0);
    const { picture, bottom } = drawLanes(lanes, this.view, top);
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
    return this.lanes.flatMap((lane) =>
      lane.rows.flatMap((runs, depth) =>
        runs
          .filter((run) => run.end >= this.from && run.start <= this.to)
          .map((run) => ({
            lane: lane.title,
            depth,
            name: run.name,
            start_ns: run.start,
            end_ns: run.end,
            count: run.merged,
            busy_ns: run.busy,
          })),
      ),
    );
  }
}

/** Besides those of a figure, the options are `remarks`, a `key` of `names` and `draw`, and times to include: `first`, `last`. */
export const timeLine = (options, lanes) => (lanes.length ? new TimeLine(options, lanes) : null);

export function commonTimeLine(sources) {
  const timed = sources
    .map((source) => ({ source, lanes: readLanes(source, ["samples", "regions", "spans"]) }))
    .filter(({ lanes }) => lanes.length);
  const remarks = [];
  for (const { source, lanes } of timed.length > 1 ? timed : []) {
    const note = { assumed: " (no common clock: assumed to start with the others)", by_hand: " (placed by --align)" };
    lanes[0].heading = source.name + (note[source.clock] ?? "");
  }
  const assumed = timed.filter(({ source }) => source.clock === "assumed").map(({ source }) => source.name);
  if (timed.length > 1 && assumed.length)
    remarks.push(
      `No common clock is known for ${assumed.join(", ")}: each is only assumed to start with the time line. --align SOURCE=OFFSET moves one.`,
    );
  const leftOut = sum(sources, (source) => source.lanes_left_out);
  if (leftOut) remarks.push(`The page has no room for ${counted(leftOut, "more lane")}; --track picks some.`);
  const about = `Drag across it to zoom in.${timed.some(({ lanes }) => lanes.some(({ kind }) => kind === "samples")) ? " A lane of samples shows the function that was running." : ""}`;
  return timeLine(
    { id: "timeline", title: "Time line", about, remarks },
    timed.flatMap(({ lanes }) => lanes),
  )?.element;
}
