// Reads what the library embedded, and helps to reshape it.
import { readProfile } from "./profile.js";

/** The classes for `enum pfl_style`. */
export const STYLES = [null, "strong", "faint", "alarm", "notice"];

/**
 * Splits the blocks into `sections`, each with its title block as `head`, and gives the items of charts their names.
 * A block that shows the selection gets its section's `profile`, and each chart all `profiles`, by source.
 */
export async function readPage() {
  const { blocks, names, ...whole } = JSON.parse(document.getElementById("data").textContent);
  const [parts, profiles] = [[], new Map()];
  for (const block of blocks) {
    if (block.kind === "title" || !parts.length) parts.push({ head: block.kind === "title" ? block : {}, blocks: [] });
    if (block.kind !== "title") parts.at(-1).blocks.push(block);
    if (!block.items) continue;
    Object.assign(block, { names, profiles });
    block.items = block.items.map(([label, note, flags, numbers]) => {
      return { label: names[label], note: names[note], flags, numbers };
    });
    for (const axis of [block.across, block.up]) axis.title ??= "";
    if (block.packed) {
      block.profile = parts.at(-1).profile = await readProfile(block);
      profiles.set(block.profile.source, block.profile);
    }
    if (block.ofProfile) block.profile = parts.at(-1).profile;
  }
  return { ...whole, sections: parts };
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
