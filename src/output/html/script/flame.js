// A flame graph with its root on top, which zooms and searches by pointer and by keyboard.
import { endChart, fitted, label, legend, newChart, swatch } from "./axes.js";
import { flameModel, isDifference } from "./boxes.js";
import { sum } from "./data.js";
import { button, html, searchBox, svg } from "./dom.js";
import { figure } from "./figure.js";
import { percent } from "./units.js";

const BOX_HEIGHT = 19;
const NARROWEST_BOX = 2;

/** Depth first, without recursion. `visit` returns false to skip a box's children. */
function walkBoxes(root, visit) {
  for (const pending = [root]; pending.length;) {
    const box = pending.pop();
    if (visit(box) !== false) for (let i = box.children.length; i--;) pending.push(box.children[i]);
  }
}

/** The boxes that are wide enough to see, each with its left edge and its width. */
function layOut(focus, width) {
  const placed = new Map();
  for (let box = focus; box; box = box.parent) placed.set(box, [0, width]);
  walkBoxes(focus, (box) => {
    if (!placed.has(box)) return false;
    let [x] = placed.get(box);
    for (const child of box.children) {
      const size = (child.total / focus.total) * width;
      if (size >= NARROWEST_BOX) placed.set(child, [x, size]);
      x += size;
    }
    return true;
  });
  return placed;
}

function neighbour(box, key, placed) {
  if (key === "ArrowUp") return box.parent;
  if (key === "ArrowDown") return box.children.find((child) => placed.has(child));
  const row = [...placed.keys()].filter((other) => other.depth === box.depth);
  row.sort((a, b) => placed.get(a)[0] - placed.get(b)[0]);
  return row[row.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)];
}

class FlameGraph {
  wanted = "";
  readout = html("p", { class: "readout", "aria-live": "polite" });
  found = html("span", { class: "remark", role: "status" });
  cursor = svg("rect", {
    height: BOX_HEIGHT - 1,
    fill: "none",
    stroke: "var(--ink)",
    "stroke-width": 2,
    "pointer-events": "none",
  });

  constructor(options) {
    this.lacksBoxes = options.remarks.length > 0;
    this.search = searchBox("Search flame graph", (wanted) => {
      this.wanted = wanted;
      this.element.redraw();
    });
    this.element = figure({
      ...options,
      kind: "flame",
      controls: [options.controls, this.search, button("Reset zoom", () => this.zoom(this.model.root)), this.found],
      footer: this.readout,
      draw: (width) => this.draw(width),
      rows: () => this.rows(),
    });
    const { drawing } = this.element;
    drawing.tabIndex = 0;
    drawing.setAttribute("role", "application");
    drawing.setAttribute("aria-label", "Flame graph. Arrow keys move, Enter zooms in, Escape zooms out.");
    drawing.addEventListener("keydown", (event) => this.press(event));
    drawing.addEventListener("blur", () => this.cursor.remove());
  }

  show(model) {
    this.model = model;
    this.zoom(model.root);
  }

  zoom(box) {
    this.focus = this.selected = box;
    this.readout.textContent = this.model.describe(box);
    this.element.redraw();
  }

  press(event) {
    if (event.key === "Enter") this.zoom(this.selected);
    else if (event.key === "Escape") this.zoom(this.model.root);
    else if (event.key.startsWith("Arrow"))
      this.selected = neighbour(this.selected, event.key, this.placed) ?? this.selected;
    else return;
    event.preventDefault();
    if (!this.placed.has(this.selected)) this.selected = this.focus;
    const [x, width] = this.placed.get(this.selected);
    for (const [name, value] of Object.entries({ x, width, y: this.top + this.selected.depth * BOX_HEIGHT }))
      this.cursor.setAttribute(name, value);
    this.element.drawing.firstChild.appendChild(this.cursor).scrollIntoView({ block: "nearest" });
    this.readout.textContent = this.model.describe(this.selected);
  }

  matches(box) {
    return this.wanted && box.parent && `${box.name}\n${box.module ?? ""}`.toLowerCase().includes(this.wanted);
  }

  countMatches() {
    const outermost = [];
    walkBoxes(this.model.root, (box) => !(this.matches(box) && outermost.push(box)));
    const share = percent(sum(outermost, (box) => box.total) / this.model.root.total);
    const bound = this.lacksBoxes ? "at least " : "";
    this.found.textContent = !this.wanted ? "" : outermost.length ? `Matches: ${bound}${share}` : "No match";
  }

  drawBox(box, [x, width], fill) {
    const y = this.top + box.depth * BOX_HEIGHT;
    const matched = this.matches(box);
    const text = width > 28 && fitted(box.label ?? box.name, width - 9);
    return svg(
      "g",
      {
        class: matched ? "box match" : "box",
        opacity: box.depth < this.focus.depth || (this.wanted && !matched) ? 0.5 : null,
        click: () => this.zoom(box),
        pointerenter: () => (this.readout.textContent = this.model.describe(box)),
      },
      svg("rect", {
        x: x.toFixed(1),
        y,
        width: Math.max(width - 1, 0.7).toFixed(1),
        height: BOX_HEIGHT - 1,
        rx: 2,
        fill: matched ? "var(--match)" : fill,
      }),
      text && label(x + 5, y + BOX_HEIGHT / 2 - 0.5, text, "start", matched ? "on-match" : "ink"),
    );
  }

  draw(width) {
    const chart = newChart(width);
    const { fillOf, key } = this.model.paint(chart);
    this.top =
      key?.length > 1
        ? legend(
            chart,
            key.map(([name]) => name),
            0,
            (i, x, y) => swatch(x, y, key[i][1]),
          )
        : 0;
    this.placed = layOut(this.focus, width);
    let depth = 0;
    for (const [box, place] of this.placed) {
      chart.append(this.drawBox(box, place, box.parent ? fillOf(box) : "var(--band)"));
      depth = Math.max(depth, box.depth);
    }
    this.countMatches();
    return endChart(chart, this.top + (depth + 1) * BOX_HEIGHT);
  }

  rows() {
    const rows = [];
    walkBoxes(this.model.root, (box) => {
      if (box.parent)
        rows.push({ depth: box.depth - 1, name: box.name, module: box.module, ...this.model.figures(box) });
    });
    return rows;
  }
}

export function flameCard(block, options) {
  let ofBaseline = false;
  const swap = button(
    "Baseline's widths",
    () => {
      swap.setAttribute("aria-pressed", (ofBaseline = !ofBaseline));
      graph.show(flameModel(block, ofBaseline ? "baseline" : "candidate"));
    },
    { "aria-pressed": false },
  );
  const graph = new FlameGraph({ ...options, controls: [options.controls, isDifference(block) && swap] });
  graph.show(flameModel(block));
  const point = ({ row = "" }) => {
    graph.search.value = row;
    graph.search.dispatchEvent(new Event("input"));
  };
  return Object.assign(graph.element, { point });
}
