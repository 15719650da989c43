// The time line of calls, requests and other spans.
import { fittedName, swatch } from "./axes.js";
import { costKeys, functionCosts, selectedCosts } from "./costs.js";
import { distinct, groupBy, least, most, sum } from "./data.js";
import { button, searchBox } from "./dom.js";
import { FILTERS } from "./filters.js";
import { selected, watch } from "./selection.js";
import { LONGEST_KEY, selectionLink, TimeLine } from "./timeline.js";
import { describeSpan, drawTracks, markerKey, paintTracks, readTracks, spanAt } from "./tracks.js";
import { counted, time } from "./units.js";

const FEW_ROWS = 16;

function trackRemarks(tracks) {
  const grain = most(tracks, (track) => track.grain);
  const tooDeep = sum(tracks, (track) => track.tooDeep);
  return [
    grain > 0 &&
      `To keep the page small, what is shorter than ${time(grain)} may be merged with its neighbours, into a bar as tall as they are busy. A report with --from and --to shows a part in more detail.`,
    tooDeep && `Left out for their depth: ${counted(tooDeep, "call")}.`,
  ];
}

/** See timeline.js for what a content has. */
class Spans {
  wanted = "";

  constructor(tracks) {
    const spans = tracks.flatMap((track) => track.rows.flat());
    const markers = tracks.flatMap((track) => track.markers);
    const instants = [...spans.flatMap(({ start, end }) => [start, end]), ...markers.map(({ at }) => at)];
    const signs = [...groupBy(markers, ({ name }) => name).values()].map(([marker]) => marker);
    this.first = instants.length ? least(instants, (at) => at) : 0;
    this.last = most(instants, (at) => at);
    this.all = tracks;
    this.signs = signs.sort((a, b) => a.shape - b.shape);
    this.colors = paintTracks(tracks);
    this.follow();
  }

  /** Of a profile's tracks only the selected are shown, and the names that its filters do not keep are faint. */
  follow() {
    const isFiltered = FILTERS.some(selected);
    const kept = new Map(
      distinct(this.all, ({ profile }) => profile)
        .filter((profile) => profile && isFiltered)
        .map((profile) => [profile, new Set(functionCosts(selectedCosts(profile)).map(({ name }) => name))]),
    );
    const isShown = ({ profile, number }) =>
      !profile || !selected(profile.key("threads")) || selectedCosts(profile).threads.has(number);
    let heading = "";
    this.tracks = this.all.flatMap((track) => {
      heading = track.heading || heading;
      if (!isShown(track)) return [];
      const shown = { ...track, heading, kept: kept.get(track.profile) };
      heading = "";
      return shown;
    });
    this.titles = this.tracks.map(({ title }) => title);
    this.isTall = sum(this.tracks, (track) => track.rows.length) > FEW_ROWS;
  }

  key() {
    return [
      ...this.signs.map(({ name, shape }) => [name, (x, y) => markerKey(shape, x, y)]),
      ...this.colors.map(([name, fill]) => [fittedName(name, LONGEST_KEY), (x, y) => swatch(x, y, fill)]),
    ];
  }

  draw(view, top) {
    return drawTracks(this.tracks, { ...view, wanted: this.wanted }, top);
  }

  describe(y, at, view) {
    const { track, span } = spanAt(this.tracks, y, at, (view.to - view.from) / 500);
    return span ? describeSpan(track, span) : "";
  }

  rows({ from, to }) {
    return this.tracks.flatMap((track) =>
      track.rows.flatMap((spans, depth) =>
        spans
          .filter((span) => span.end >= from && span.start <= to)
          .map((span) => ({
            track: track.title,
            depth,
            name: span.name,
            start_ns: span.start,
            end_ns: span.end,
            count: span.merged,
            busy_ns: span.busy,
          })),
      ),
    );
  }
}

export function spansCard(block, options) {
  const { tracks, stops } = readTracks(block);
  const content = new Spans(tracks);
  const title = options.title ?? "Time line";
  const search = searchBox(`Search ${title.toLowerCase()}`, (wanted) => {
    content.wanted = wanted;
    view.update();
  });
  const stopButtons = [...groupBy(stops, (stop) => stop.label)].map(([text, own]) => {
    let turn = 0;
    return button(text, () => view.show(...own[turn++ % own.length].numbers));
  });
  const profiles = distinct(tracks, ({ profile }) => profile).filter(Boolean);
  const view = new TimeLine(
    { ...options, title, moreControls: [search, stopButtons], remarks: [...trackRemarks(tracks), ...options.remarks] },
    content,
    profiles.length ? selectionLink : null,
  );
  watch(profiles.flatMap(costKeys), () => {
    content.follow();
    view.update();
  });
  return view.element;
}
