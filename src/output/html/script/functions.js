// The table of the selected functions, with the callers and callees of one.
import { callsOf, costKeys, functionCosts, selectedCosts } from "./costs.js";
import { button, html, searchBox } from "./dom.js";
import { card, remarkOf, saveButton } from "./figure.js";
import { exactly } from "./filters.js";
import { saveRows } from "./save.js";
import { select, selected, watch } from "./selection.js";
import { describeSelection } from "./selector.js";
import { dataTable, FIRST_ROWS } from "./table.js";
import { cost, percent } from "./units.js";

const FIRST_CALLS = 6;

/** A cell that is formatted only if it is shown. A value that is not known is null. */
class Figure {
  constructor(value, unit) {
    this.value = Number.isFinite(value) ? value : null;
    this.unit = unit;
    this.isShare = unit === "share";
  }

  get text() {
    return this.value === null ? "–" : this.isShare ? percent(this.value) : cost(this.value, this.unit);
  }
}

const nameCell = (text) => ({ text, value: null });

/** What the selection calls a function, since two modules may have one of the same name. */
export const functionKey = ({ name, module }) => (module ? `${name} in ${module}` : name);

function functionColumns({ unit, ofRegions, isCounted, isWaiting, hasWaiting }, hasModules, pick) {
  const noun = isWaiting ? "waiting" : unit === "ns" ? "time" : "cost";
  const figure = (title, cellOf, extra) => ({ title, cellOf, extra, right: true });
  return [
    figure("self", (row, whole) => new Figure(row.self / whole, "share")),
    figure("total", (row, whole) => new Figure(row.total / whole, "share")),
    figure(`self ${noun}`, (row) => new Figure(row.self, unit), true),
    figure(`total ${noun}`, (row) => new Figure(row.total, unit), true),
    hasWaiting && figure("of it waiting", (row) => new Figure(row.waiting, unit), true),
    isCounted && figure(ofRegions ? "calls" : "samples", (row) => new Figure(row.count), true),
    { title: ofRegions ? "region" : "function", cellOf: (row) => nameCell(row.name), pick },
    hasModules && { title: "module", cellOf: (row) => nameCell(row.module), style: 2, extra: true },
  ]
    .filter(Boolean)
    .map((column, index) => ({ ...column, index }));
}

function callsPanel(costs, chosen, pick) {
  const { unit } = costs.metric;
  const columns = [
    { title: "name", index: 0, pick },
    { title: "total", index: 1, right: true },
    { title: "share", index: 2, right: true },
  ];
  const side = (title, calls) => {
    const rows = calls.map(([who, total]) => ({
      who,
      cells: [nameCell(who.name), new Figure(total, unit), new Figure(total / costs.whole, "share")],
    }));
    return html("div", { class: title.toLowerCase() }, html("h4", null, title), dataTable(columns, rows, FIRST_CALLS));
  };
  const { callers, callees } = callsOf(costs, chosen.number);
  const filterButton = (title, key) => {
    const before = key !== "focus" && selected(key);
    return button(title, () => select({ [key]: [before, exactly(chosen.name)].filter(Boolean).join("|") }));
  };
  const canMatch = !chosen.name.startsWith("[") || !costs.profile.functions[chosen.number].kind;
  return [
    html(
      "div",
      { class: "controls" },
      html("h4", null, `${chosen.name}: total ${cost(chosen.total, unit)} (${percent(chosen.total / costs.whole)})`),
      canMatch && [
        filterButton("Focus on it", "focus"),
        filterButton("Ignore it", "ignore"),
        filterButton("Hide it", "hide"),
      ],
    ),
    html("div", { class: "pair" }, side("Callers", callers), side("Callees", callees)),
  ];
}

export function functionsCard({ profile, shown = 0 }, options) {
  const [holder, panel] = [html("div"), html("div", { class: "chosen", tabindex: -1 })];
  const search = searchBox(`Search ${options.title.toLowerCase()}`, (wanted) => table.show({ wanted }));
  let table, columns, metric;
  function pick({ who }) {
    select({ [profile.key("function")]: functionKey(who) });
    panel.focus();
  }
  function showCalls() {
    const costs = selectedCosts(profile);
    const wanted = selected(profile.key("function"));
    const chosen =
      (wanted && functionCosts(costs).find((row) => functionKey(row) === wanted)) || functionCosts(costs)[0];
    panel.hidden = !chosen;
    panel.replaceChildren(...(chosen ? callsPanel(costs, chosen, pick) : []));
  }
  function showRows() {
    const costs = selectedCosts(profile);
    if (metric !== costs.metric) {
      metric = costs.metric;
      columns = functionColumns(metric, !metric.ofRegions && profile.functions.some(({ module }) => module), pick);
      holder.replaceChildren((table = dataTable(columns, [], Math.max(shown, FIRST_ROWS))));
    }
    const rows = functionCosts(costs).map((who) => {
      return { key: who.name, who, cells: columns.map(({ cellOf }) => cellOf(who, costs.whole)) };
    });
    table.show({ rows, wanted: search.value.toLowerCase() });
  }
  watch(costKeys(profile), showRows);
  watch([...costKeys(profile), profile.key("function")], showCalls);
  showRows();
  showCalls();
  const save = () => saveRows(`${options.title}: ${describeSelection(selectedCosts(profile))}`, table.rowsToSave());
  const element = card(
    { ...options, kind: "live", actions: saveButton("CSV", options.title, save) },
    html("div", { class: "controls" }, search),
    holder,
    remarkOf(options.remarks),
    panel,
  );
  function point({ row }) {
    search.value = "";
    table.show({ wanted: "", marked: row });
  }
  return Object.assign(element, { point });
}
