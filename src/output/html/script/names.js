// The parts of a function's name.

// The last bracketed group holds the parameters, if only qualifiers and clone notes follow it. -1 if there are none.
function parametersAt(name) {
  let at = name.lastIndexOf(")");
  if (at < 0 || (at + 1 < name.length && name[at + 1] !== " ")) return -1;
  for (let open = 0; at >= 0; at--) {
    if (name[at] === ")") open++;
    if (name[at] === "(" && --open === 0) break;
  }
  return at <= 0 || name[at - 1] === " " || name[0] === "<" || /(^|:)operator\(\)$/.test(name) ? -1 : at;
}

/** The name without its return type and parameters. Filters depend on its being that of pfl_bare_name(). */
export function withoutSignature(name) {
  const end = parametersAt(name);
  if (end < 0) return name;
  const head = name.slice(0, end);
  if (/^[^ :]* [^ :]*$/.test(head) && head.split(" ")[1].includes(".")) return head.split(" ")[1];
  if (!head.endsWith(">")) return head;
  let [start, depth] = [0, 0];
  for (const { 0: sign, index } of head.matchAll(/(?<=^|[ :])operator(?=[ <>()[\]=!+\-*/%^&|~,"])|[<>() ]/g)) {
    if (sign === "operator" && !depth) break;
    if (sign === "<" || sign === "(") depth++;
    if ((sign === ">" || sign === ")") && depth) depth--;
    if (sign === " " && !depth) start = index + 1;
  }
  return head.slice(start);
}
