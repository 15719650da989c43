// The findings that lead a page, each with a link to the card that shows its evidence.
import { groupBy } from "./data.js";
import { button, html } from "./dom.js";
import { card } from "./figure.js";
import { count } from "./units.js";

const FIRST_FINDINGS = 6;

/** By rule, the cards to link to. The first that the page has is taken. */
const EVIDENCE = [
  [/symbols|build_id|unchecked_names|unknown_code|few_samples/, ["functions"]],
  [/clock/, ["timeline"]],
  [/stacks/, ["flame"]],
  [/lost_samples|throttled|unclosed|misnested|unmatched_leaves|time_reversed|long_startup/, ["timeline"]],
  [/^(late_|early_|wait)/, ["waits"]],
  [/imbalance/, ["ranks", "imbalance"]],
  [/unmatched_messages|receive_before_send/, ["matrix"]],
  [/small_requests/, ["sizes", "file"]],
  [/straggler/, ["heatmap", "files"]],
  [/metadata_heavy|stdio_heavy|partial/, ["costs", "layer"]],
  [/many_files|hot_ost/, ["file-systems", "file_system"]],
  [/misaligned|random_access|redundant_reads|no_collectives|striping/, ["files", "file"]],
  [/untrusted_maximum|lost_records/, ["tail", "overheads"]],
  [/deadline|overdue/, ["schedule", "tasks"]],
  [/unpaired|noisy/, ["runs", "changes"]],
  [/other_machine/, ["sources"]],
];

/** The card for a finding: the one that its rule names, or else the first of its source that has a title. */
export function evidenceOf(set, rule) {
  const wanted = EVIDENCE.find(([pattern]) => pattern.test(rule))?.[1] ?? [];
  const found = wanted
    .map((name) => document.getElementById(set.id(name)) ?? document.getElementById(name))
    .find(Boolean);
  return found ?? set.element?.querySelector("section") ?? document.getElementById("sources");
}

/** Narrows a card to what a finding is about, by its menu or its search, if it has that. */
export function showSubject(target, subject) {
  const option = [...target.querySelectorAll("option")].find(
    ({ text }) => text === subject || text.startsWith(`${subject} (`),
  );
  if (option) {
    option.selected = true;
    option.parentElement.dispatchEvent(new Event("change"));
  }
  const search = target.querySelector("table") && target.querySelector("input[type=search]");
  for (const text of search ? [subject ?? "", ""] : []) {
    search.value = text;
    search.dispatchEvent(new Event("input"));
    if (!target.querySelector("table").querySelector(".no-rows")) break;
  }
}

/** `follow(set, finding)` shows the evidence. */
export function findingsCard(sets, follow) {
  const found = sets.flatMap((set) => set.table("findings").map((finding) => ({ set, finding })));
  const all = [...groupBy(found, ({ finding }) => finding.message).values()].map(([first, ...others]) => ({
    ...first,
    others,
  }));
  const weight = ({ finding }) => (finding.severity === "warning" ? 1 : 0);
  all.sort((a, b) => weight(b) - weight(a));
  const item = ({ set, finding, others }) => {
    const where = others.length ? `${set.name} and ${count(others.length)} more` : set.name;
    const click = (event) => {
      event.preventDefault();
      follow(set, finding);
    };
    return html(
      "li",
      null,
      html("span", { class: `severity ${finding.severity}` }, finding.severity),
      html(
        "p",
        null,
        sets.length > 1 && set.name && html("strong", null, `${where}: `),
        html(
          "span",
          { class: "message" },
          finding.message.split(/`([^`]+)`/).map((part, i) => (i % 2 ? html("code", null, part) : part)),
        ),
        " ",
        html("a", { href: `#${evidenceOf(set, finding.rule).id}`, click }, "See the evidence"),
      ),
    );
  };
  const list = html("ul", { class: "findings" }, all.slice(0, FIRST_FINDINGS).map(item));
  const more =
    all.length > FIRST_FINDINGS &&
    button(
      `Show ${count(all.length - FIRST_FINDINGS)} more`,
      () => {
        for (const each of all.slice(FIRST_FINDINGS)) list.append(item(each));
        list.children[FIRST_FINDINGS].querySelector("a").focus();
        more.remove();
      },
      { class: "more" },
    );
  const leftOut =
    sets.some((set) => set.table("findings").leftOut) && "There are more; “perfloom table findings” has all.";
  return card(
    { id: "findings", title: "Findings", about: all.length ? "" : "Nothing stands out." },
    list,
    more,
    html("p", { class: "remark" }, leftOut),
  );
}
