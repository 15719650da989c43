// Real-time schedules: when each task ran, against its releases and deadlines.
import { groupBy, least, most } from "./data.js";
import { button, facts, svg } from "./dom.js";
import { readLanes } from "./lanes.js";
import { column, leftOutRemark, shareColumn, tableCard, textColumn } from "./table.js";
import { timeLine } from "./timeline.js";
import { count, counted, percent, time } from "./units.js";

/** Releases and deadlines that are closer than this many pixels would hide the schedule. */
const CLOSEST_ARROWS = 16;

const arrow = (d, color = "ink", width = 1) =>
  svg("path", { d, fill: "none", stroke: `var(--${color})`, "stroke-width": width });
const releaseSign = (x, top, bottom) => `M${x} ${bottom}V${top}m-3 4l3-4l3 4`;
const deadlineSign = (x, top, bottom) => `M${x} ${top}V${bottom}m-3-4l3 4l3-4`;
const missSign = (x, y) => `M${x - 4} ${y - 4}l8 8m0-8l-8 8`;

const SCHEDULE_KEY = {
  names: ["release", "deadline", "missed deadline"],
  draw: (index, x, y) =>
    index === 2 ? arrow(missSign(x, y), "alarm", 2) : arrow([releaseSign, deadlineSign][index](x, y - 7, y + 7)),
};

function jobSigns(jobs, view, top, bottom) {
  const within = (at) => at >= view.from && at <= view.to;
  const x = (at) => Number(view.x(at).toFixed(1));
  const signs = (name, sign) => {
    const shown = jobs.filter((job) => within(job[name]));
    const crowded =
      shown.length > 1 && (x(shown.at(-1)[name]) - x(shown[0][name])) / (shown.length - 1) < CLOSEST_ARROWS;
    return crowded ? "" : shown.map((job) => sign(x(job[name]), top - 6, bottom)).join("");
  };
  const misses = jobs
    .filter((job) => job.missed && within(job.deadline))
    .map((job) => missSign(x(job.deadline), top - 4));
  return [
    arrow(signs("release", releaseSign) + signs("deadline", deadlineSign), "faint"),
    arrow(misses.join(""), "alarm", 2),
  ];
}

function scheduleCard(source) {
  const jobs = source
    .table("jobs")
    .map((job) => ({ ...job, release: job.release + source.shift, deadline: job.deadline + source.shift }));
  const byTask = groupBy(jobs, (job) => job.pid);
  const lanes = readLanes(source, ["task"]);
  for (const lane of lanes) {
    const own = byTask.get(source.table("task_stats").find((task) => task.name === lane.name)?.pid) ?? [];
    Object.assign(lane, { headroom: 8, overlay: (view, top, bottom) => jobSigns(own, view, top, bottom) });
  }
  const remarks = [
    source.jobs_left_out &&
      `The page leaves out the releases and deadlines of ${counted(source.jobs_left_out, "later job")}.`,
  ];
  const about =
    "When each task ran, and on which CPU. Releases and deadlines appear where there is room for them; drag across to zoom in.";
  const view = timeLine(
    {
      id: source.id("schedule"),
      title: "Schedule",
      about,
      remarks,
      key: SCHEDULE_KEY,
      first: least(jobs, (job) => job.release),
      last: most(jobs, (job) => (job.missed ? job.deadline : null)),
    },
    lanes,
  );
  const misses = jobs.filter((job) => job.missed).sort((a, b) => b.tardiness - a.tardiness);
  if (view && misses.length) {
    let turn = 0;
    view.range.before(
      button("Go to a miss", () => {
        const { release, response } = misses[turn++ % misses.length];
        view.show(release - 2 * response, release + 3 * response);
      }),
    );
  }
  return view?.element;
}

export function scheduleFacts(source) {
  const [totals] = source.table("schedule");
  return (
    totals &&
    facts([
      ["Tasks", count(totals.tasks)],
      ["CPUs", count(totals.cpus)],
      ["Duration", time(totals.duration)],
      ["Jobs", count(totals.jobs)],
      ["Missed deadlines", totals.jobs && `${count(totals.missed)} (${percent(totals.missed / totals.jobs)})`],
      ["Greatest tardiness", time(totals.max_tardiness)],
    ])
  );
}

export const scheduleCards = (source) => [
  scheduleCard(source),
  tableCard(
    { id: source.id("tasks"), title: "Tasks", remark: leftOutRemark(source.table("task_stats"), "task_stats") },
    [
      textColumn("Task", "name"),
      column("Cost", "cost", time),
      column("Period", "period", time),
      column("Jobs", "jobs"),
      column("Missed", "missed"),
      shareColumn("Miss ratio", "miss_ratio"),
      column("Max tardiness", "max_tardiness", time),
      column("Median response", "median_response", time),
      column("Max response", "max_response", time),
      column("Preemptions", "preemptions"),
      column("Migrations", "migrations"),
    ],
    source.table("task_stats"),
  ),
];
