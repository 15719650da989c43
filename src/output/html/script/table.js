// Tables that sort, search, and show more rows on request.
import { button, html, searchBox } from "./dom.js";
import { card, saveButton } from "./figure.js";
import { saveRows } from "./save.js";
import { count, counted, percent } from "./units.js";

const FIRST_ROWS = 15;
const MORE_ROWS = 200;
const LONGEST_PATH = 44;

/** A column of numbers. `value` is the name of a row's member, or a function of the row. */
export const column = (title, value, format = count) => ({
  title,
  format,
  value: typeof value === "string" ? (row) => row[value] : value,
});

export const textColumn = (title, value, pick) => ({ ...column(title, value, (text) => text ?? ""), text: true, pick });

export const shareColumn = (title, value) => ({ ...column(title, value, percent), share: true });

// A cell that overflows loses its end, which is what tells paths apart.
const shortPath = (text) =>
  text.startsWith("/") && text.length > LONGEST_PATH ? `…${text.slice(-LONGEST_PATH)}` : text;

function tableCell({ value, format, text, share, pick, wraps }, row) {
  const shown = format(value(row), row);
  if (wraps) return html("td", { class: "text wraps" }, shown);
  if (text)
    return html("td", { class: "text", title: shown }, pick ? button(shown, () => pick(row)) : shortPath(shown));
  const cell = html("td", { class: share ? "share" : null }, shown);
  if (share) cell.style.setProperty("--share", `${100 * value(row)}%`);
  return cell;
}

function sorted(rows, { value, text }, direction) {
  const order = text ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const missing = (row) => value(row) === null || value(row) === undefined;
  return rows.toSorted((a, b) => missing(a) - missing(b) || direction * order(value(a), value(b)));
}

/** Leaves out the columns that have no value. The element gets the member `search(text)`. */
export function dataTable(allColumns, rows, firstRows = FIRST_ROWS) {
  const columns = allColumns.filter(({ value }) => rows.some((row) => (value(row) ?? "") !== ""));
  const state = { rows, wanted: "", shown: firstRows };
  const body = html("tbody");
  const more = button("", () => show({ shown: state.shown + MORE_ROWS }), { class: "more" });
  const matches = (row) => columns.some(({ text, value }) => text && value(row)?.toLowerCase().includes(state.wanted));
  function show(changes) {
    Object.assign(state, changes);
    const found = state.wanted ? state.rows.filter(matches) : state.rows;
    const lines = found.slice(0, state.shown).map((row) =>
      html(
        "tr",
        null,
        columns.map((each) => tableCell(each, row)),
      ),
    );
    body.replaceChildren(...lines);
    if (!lines.length)
      body.append(html("tr", null, html("td", { class: "text no-rows", colspan: columns.length }, "None.")));
    more.hidden = found.length <= state.shown;
    more.textContent = `Show more (${count(found.length - state.shown)} left)`;
  }
  function sortBy(index) {
    const before = heads[index].getAttribute("aria-sort");
    const ascending = before ? before === "descending" : columns[index].text;
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[index].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    show({ rows: sorted(rows, columns[index], ascending ? 1 : -1) });
  }
  const heads = columns.map(({ title, text }, index) =>
    html(
      "th",
      { scope: "col", class: text ? "text" : null },
      button(title, () => sortBy(index)),
    ),
  );
  show();
  const table = html("table", null, html("thead", null, html("tr", null, heads)), body);
  return Object.assign(html("div", null, html("div", { class: "scroller" }, table), more), {
    search: (wanted) => show({ wanted }),
  });
}

export const leftOutRemark = (rows, table) =>
  rows.leftOut ? `The page leaves out ${counted(rows.leftOut, "more row")}; “perfloom table ${table}” has all.` : "";

/** A card with a table, or nothing if there are no rows. */
export function tableCard(options, columns, rows) {
  if (!rows.length) return null;
  const table = dataTable(columns, rows, options.firstRows);
  const search = rows.length > FIRST_ROWS && searchBox(`Search ${options.title.toLowerCase()}`, table.search);
  const actions = saveButton("CSV", options.title, () => saveRows(options.title, rows));
  return card(
    { ...options, actions },
    html("div", { class: "controls" }, search),
    table,
    html("p", { class: "remark" }, options.remark),
  );
}
