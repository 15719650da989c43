// Matches the names of functions against the expressions of Focus, Ignore and Hide, as the command's options do.
import { withoutSignature } from "./names.js";

export const FILTERS = ["focus", "ignore", "hide"];
export const [FOCUSED, IGNORED, HIDDEN] = [1, 2, 4];

/** A function's `kind`. The names that perfloom makes up, such as [unknown], are neither, and match nothing. */
const [NAMED, ADDRESS] = [0, 1];

const CLASSES = {
  alnum: "A-Za-z0-9",
  alpha: "A-Za-z",
  blank: " \\t",
  cntrl: "\\0-\\x1f\\x7f",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-/:-@\\[-`{-~",
  space: "\\s",
  upper: "A-Z",
  xdigit: "0-9A-Fa-f",
};

// Within brackets POSIX has classes by name and no escapes. Outside them, GNU has other signs for the ends of words.
function translate(text) {
  const inBrackets = (body) =>
    body.replace(/\[:(\w+):\]|[\\[\]]/g, (sign, name) => {
      if (name && !Object.hasOwn(CLASSES, name)) throw new SyntaxError(`there is no class ${sign}`);
      return name ? CLASSES[name] : `\\${sign}`;
    });
  return text.replace(/\\(.)|\[(\^?)(\]?(?:\[:\w+:\]|[^\]])*)\]|\{,/g, (whole, escaped, not, body) => {
    if (whole === "{,") return "{0,";
    if (!escaped) return `[${not}${inBrackets(body)}]`;
    if ("dDpPAzZQE".includes(escaped)) throw new SyntaxError(`extended regular expressions have no ${whole}`);
    if ("<>".includes(escaped)) return escaped === "<" ? "\\b(?=\\w)" : "\\b(?<=\\w)";
    return /[a-z]/i.test(escaped) && !"wWsSbB".includes(escaped) ? escaped : whole;
  });
}

/** Why the text is no extended regular expression, or "". */
export function faultOf(text) {
  try {
    RegExp(translate(text));
    return "";
  } catch (error) {
    return error.message.split(": ").at(-1).toLowerCase();
  }
}

/** The expression that matches this name only. */
export const exactly = (name) => `^${name.replace(/[\\^$.*+?()[{|]/g, "\\$&")}$`;

/** By function, the bits of those of `texts` that match it. They are in the order of FILTERS, and may be empty. */
export function matchFunctions(functions, texts) {
  const bits = new Uint8Array(functions.length);
  texts.forEach((text, place) => {
    if (!text) return;
    const pattern = RegExp(translate(text));
    const isAnchored = /[$^]/.test(text);
    const fits = (name) => pattern.test(name) || (isAnchored && pattern.test(withoutSignature(name)));
    for (const { number, name, kind } of functions)
      if (kind === NAMED ? fits(name) : kind === ADDRESS && text.includes("0x") && pattern.test(name))
        bits[number] |= 1 << place;
  });
  return bits;
}
