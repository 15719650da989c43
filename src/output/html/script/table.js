// Tables that sort, search, and show more rows on request.
import { fittedName, textWidth } from "./axes.js";
import { STYLES } from "./data.js";
import { button, html, searchBox } from "./dom.js";
import { card, remarkOf, saveButton } from "./figure.js";
import { withoutSignature } from "./names.js";
import { saveRows } from "./save.js";
import { count, counted } from "./units.js";

export const FIRST_ROWS = 12;
const MORE_ROWS = 200;
const LONGEST_PATH = 56;
const WIDEST_NAME = 340;

function readCell(cell) {
  const [text, value = null, isShare, style, indent] = Array.isArray(cell) ? cell : [cell];
  return { text, value, isShare, style, indent };
}

// A cell that overflows loses its end, which is what tells paths apart.
const shortPath = (text) =>
  text.startsWith("/") && text.length > LONGEST_PATH ? `…${text.slice(-LONGEST_PATH)}` : text;

// A long name would lose its end, which is the function's own. The cell's title has all of it.
const shortName = (name) => (textWidth(name) > WIDEST_NAME ? fittedName(withoutSignature(name), WIDEST_NAME) : name);

function tableCell({ right, style, pick, wraps, extra, index }, row) {
  const { text, value, isShare, indent, style: own } = row.cells[index];
  const classes = [
    !right && "text",
    wraps && "wraps",
    isShare && "share",
    STYLES[style],
    own && `tint-${STYLES[own]}`,
    extra && "extra",
  ];
  const cell = html(
    "td",
    { class: classes.filter(Boolean).join(" "), title: right || wraps ? null : text },
    pick ? button(shortName(text), () => pick(row)) : wraps ? text : shortPath(text),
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

/**
 * A column has the `index` of its cells. The element gets the members `rowsToSave()` and `show(changes)`: other `rows`,
 * `wanted` text, a `marked` key.
 */
export function dataTable(columns, rows, firstRows) {
  const state = { rows, wanted: "", marked: null, shown: firstRows, order: null };
  let found;
  const body = html("tbody");
  const more = button("", () => show({ shown: state.shown + MORE_ROWS }), { class: "more" });
  const matches = ({ cells }) =>
    columns.some(({ right, index }) => !right && cells[index].text.toLowerCase().includes(state.wanted));
  const isMarked = ({ key }) => key && key === state.marked;
  function show(changes) {
    Object.assign(state, changes);
    found = state.wanted ? state.rows.filter(matches) : state.rows;
    if (state.order) found = sorted(found, ...state.order);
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
    show({ order: [columns[place].index, ascending ? 1 : -1] });
  }
  const heads = columns.map(({ title, right, extra }, place) =>
    html(
      "th",
      { scope: "col", class: `${right ? "" : "text"}${extra ? " extra" : ""}` },
      title && button(title, () => sortBy(place)),
    ),
  );
  show();
  const table = html("table", null, html("thead", null, html("tr", null, heads)), body);
  return Object.assign(html("div", null, html("div", { class: "scroller" }, table), more), {
    show,
    rowsToSave: () => rowsToSave(columns, found),
  });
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
  const table = dataTable(columns, rows, Math.max(block.shown ?? 0, FIRST_ROWS));
  const title = options.title ?? "Table";
  const search =
    rows.length > FIRST_ROWS && searchBox(`Search ${title.toLowerCase()}`, (wanted) => table.show({ wanted }));
  const save = () => saveRows([title, options.subject].filter(Boolean).join(": "), table.rowsToSave());
  const rest = block.table ? `; “perfloom table ${block.table}” has all` : "";
  const element = card(
    { ...options, actions: saveButton("CSV", title, save) },
    html("div", { class: "controls" }, options.controls, search),
    table,
    remarkOf([
      ...options.remarks,
      block.dropped && `The page leaves out ${counted(block.dropped, "more row")}${rest}.`,
    ]),
  );
  const point = ({ row }) => {
    if (search) search.value = "";
    table.show({ wanted: "", marked: row });
  };
  return Object.assign(element, { point });
}
