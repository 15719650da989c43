// Tables that sort, search, and show more rows on request.
import { records, STYLES } from "./data.js";
import { button, html, searchBox } from "./dom.js";
import { card, remarkOf, saveButton } from "./figure.js";
import { saveRows } from "./save.js";
import { amount, count, counted, percent } from "./units.js";

const FIRST_ROWS = 12;
const FIRST_CALLS = 6;
const MORE_ROWS = 200;
const LONGEST_PATH = 56;

function readCell(cell) {
  const [text, value = null, isShare, style, indent] = Array.isArray(cell) ? cell : [cell];
  return { text, value, isShare, style, indent };
}

// A cell that overflows loses its end, which is what tells paths apart.
const shortPath = (text) =>
  text.startsWith("/") && text.length > LONGEST_PATH ? `…${text.slice(-LONGEST_PATH)}` : text;

function tableCell({ right, style, pick, wraps, index }, row) {
  const { text, value, isShare, indent, style: own } = row.cells[index];
  const classes = [!right && "text", wraps && "wraps", isShare && "share", STYLES[style], own && `tint-${STYLES[own]}`];
  const cell = html(
    "td",
    { class: classes.filter(Boolean).join(" "), title: right || wraps ? null : text },
    pick ? button(text, () => pick(row)) : wraps ? text : shortPath(text),
  );
  if (isShare) cell.style.setProperty("--share", `${100 * value}%`);
  if (indent) cell.style.paddingLeft = `calc(10px + ${indent}ch)`;
  return cell;
}

function sorted(rows, index, direction) {
  const byValue = rows.some(({ cells }) => cells[index].value !== null);
  const key = ({ cells }) => (byValue ? cells[index].value : cells[index].text || null);
  const order = byValue ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  return rows.toSorted((a, b) => (key(a) === null) - (key(b) === null) || direction * order(key(a), key(b)));
}

/** A column has the `index` of its cells. The element gets the member `show(changes)`: `wanted` text, a `marked` key. */
function dataTable(columns, rows, firstRows) {
  const state = { rows, wanted: "", marked: null, shown: firstRows };
  const body = html("tbody");
  const more = button("", () => show({ shown: state.shown + MORE_ROWS }), { class: "more" });
  const matches = ({ cells }) =>
    columns.some(({ right, index }) => !right && cells[index].text.toLowerCase().includes(state.wanted));
  const isMarked = ({ key }) => key && key === state.marked;
  function show(changes) {
    Object.assign(state, changes);
    const found = state.wanted ? state.rows.filter(matches) : state.rows;
    const lines = found
      .filter((row, place) => place < state.shown || row.isPinned || isMarked(row))
      .map((row) =>
        html(
          "tr",
          { class: isMarked(row) ? "marked" : null },
          columns.map((each) => tableCell(each, row)),
        ),
      );
    body.replaceChildren(...lines);
    if (!lines.length) body.append(html("tr", null, html("td", { class: "text", colspan: columns.length }, "None.")));
    more.hidden = found.length <= lines.length;
    more.textContent = more.hidden ? "" : `Show more (${count(found.length - lines.length)} left)`;
  }
  function sortBy(place) {
    const before = heads[place].getAttribute("aria-sort");
    const ascending = before ? before === "descending" : !columns[place].right;
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[place].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    show({ rows: sorted(rows, columns[place].index, ascending ? 1 : -1) });
  }
  const heads = columns.map(({ title, right }, place) =>
    html("th", { scope: "col", class: right ? null : "text" }, title && button(title, () => sortBy(place))),
  );
  show();
  const table = html("table", null, html("thead", null, html("tr", null, heads)), body);
  return Object.assign(html("div", null, html("div", { class: "scroller" }, table), more), { show });
}

/** The callers and callees of the row that was last picked. It makes the names in `columns` buttons. */
function callsPanel({ items, names, unit }, columns, rows) {
  const [name, module, total] = items[0].numbers;
  const calls = records(items[1].numbers, 5, (caller, callerModule, callee, calleeModule, cost) => {
    return { caller: [names[caller], names[callerModule]], callee: [names[callee], names[calleeModule]], cost };
  });
  const functionOf = ({ cells }) => [cells[name].text, cells[module]?.text ?? ""];
  const isSame = (a, b) => a[0] === b[0] && a[1] === b[1];
  const panel = html("div", { class: "chosen", tabindex: -1 });
  function choose(wanted) {
    const whole = rows.find((row) => isSame(functionOf(row), wanted))?.cells[total].value;
    const side = (title, own, other) => {
      const lines = calls
        .filter((call) => isSame(call[own], wanted))
        .map(({ cost, [other]: who }) => ({
          who,
          cells: [who[0], [amount(cost, unit), cost], [percent(cost / whole), cost / whole, 1]].map(readCell),
        }));
      const heads = [
        { title: "name", index: 0, pick: ({ who }) => pick(who) },
        { title: "total", index: 1, right: true },
        { title: "share", index: 2, right: true },
      ];
      return html("div", { class: title.toLowerCase() }, html("h4", null, title), dataTable(heads, lines, FIRST_CALLS));
    };
    panel.replaceChildren(
      html("h4", null, whole ? `${wanted[0]}: total ${amount(whole, unit)}` : wanted[0]),
      html("div", { class: "pair" }, side("Callers", "callee", "caller"), side("Callees", "caller", "callee")),
    );
  }
  function pick(wanted) {
    choose(wanted);
    panel.focus();
  }
  columns.find(({ index }) => index === name).pick = (row) => pick(functionOf(row));
  choose(functionOf(rows[0]));
  return panel;
}

function rowsToSave(columns, rows) {
  const titles = columns.map(({ title }, place) =>
    title && columns.findIndex((other) => other.title === title) === place ? title : `${title} ${place + 1}`.trim(),
  );
  return rows.map(({ cells }) =>
    Object.fromEntries(columns.map(({ index }, place) => [titles[place], cells[index].value ?? cells[index].text])),
  );
}

export function tableCard(block, options) {
  const rows = block.rows.map(([key, ...cells]) => ({ key, cells: cells.map(readCell) }));
  for (const place of block.pinned) rows[place].isPinned = true;
  const columns = block.columns
    .map((each, index) => ({ ...each, index, title: each.title?.trim() ?? "" }))
    .filter(({ extra, index }) => !extra || rows.some(({ cells }) => cells[index].text));
  columns.at(-1).wraps = block.wraps;
  const calls = block.items.length > 0 && callsPanel(block, columns, rows);
  const table = dataTable(columns, rows, Math.max(block.shown ?? 0, FIRST_ROWS));
  const title = options.title ?? "Table";
  const search =
    (calls || rows.length > FIRST_ROWS) &&
    searchBox(`Search ${title.toLowerCase()}`, (wanted) => table.show({ wanted }));
  const save = () => saveRows([title, options.subject].filter(Boolean).join(": "), rowsToSave(columns, rows));
  const rest = block.table ? `; “perfloom table ${block.table}” has all` : "";
  const element = card(
    { ...options, actions: saveButton("CSV", title, save) },
    html("div", { class: "controls" }, options.controls, search),
    table,
    remarkOf([
      ...options.remarks,
      block.dropped && `The page leaves out ${counted(block.dropped, "more row")}${rest}.`,
    ]),
    calls,
  );
  const point = ({ row }) => {
    if (search) search.value = "";
    table.show({ wanted: "", marked: row });
  };
  return Object.assign(element, { point });
}
