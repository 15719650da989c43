// Reads what the library embedded, and helps to reshape it.

function expand({ columns, rows, left_out }) {
  const objects = rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));
  return Object.assign(objects, { leftOut: left_out });
}

/** Gives each source, and each set of pooled rows, a function `table(name)` and a prefix for the ids of its cards. */
export function readReport() {
  const report = JSON.parse(document.getElementById("data").textContent);
  for (const [i, set] of [...report.sources, ...report.pooled].entries()) {
    const tables = new Map(
      Object.entries({ ...set.tables, ...set.scanned }).map(([name, table]) => [name, expand(table)]),
    );
    set.table = (name) => tables.get(name) ?? [];
    set.path = set.table("sources")[0]?.path;
    set.id = (card) => `${card}-${i}`;
  }
  return report;
}

/** Cuts a flat array into records of `size` numbers, and maps them. */
export const records = (flat, size, make) =>
  Array.from({ length: flat.length / size }, (_, i) => make(...flat.slice(i * size, (i + 1) * size)));

export function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

export const distinct = (rows, keyOf) => [...new Set(rows.map(keyOf))];

export const sum = (rows, valueOf) => rows.reduce((total, row) => total + (valueOf(row) ?? 0), 0);

export const most = (rows, valueOf) => rows.reduce((top, row) => Math.max(top, valueOf(row) ?? top), -Infinity);

export const least = (rows, valueOf) => rows.reduce((low, row) => Math.min(low, valueOf(row) ?? low), Infinity);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
