// Series as plots.

import { route } from "../address.js";
import { get } from "../api.js";
import { el, fill, plural, problem } from "../dom.js";
import { choose, detailsOf, note, titleOf } from "../series/chooser.js";
import { interactivePlot } from "../series/plot.js";

const SETTLING_MS = 150;
const HOUR = 36e5;
const RECENT = { Day: 24 * HOUR, Week: 7 * 24 * HOUR, Month: 31 * 24 * HOUR, Year: 366 * 24 * HOUR };

const iso = (time) => new Date(time).toISOString();

const PAGE = {
  name: "series",
  title: "Series",
  kind: "readings",
  purpose: "Readings from gauges and loggers are plotted here.",
  example: "with a time and a value on each line.",
  view,
};

export const show = (main, options) => choose(main, PAGE, options);

async function view(container, series, { query, signal }) {
  const [first, last] = [series.first_time, series.last_time].map(Date.parse);
  const room = (last - first) / 100 || HOUR;
  const whole = { since: first - room, until: last + room };
  const status = el("small", {}, "Loading…");
  const trouble = el("div", { class: "stack" });
  const exporting = el("a", { class: "button small" }, "Export");
  const plot = interactivePlot(titleOf(series), whole, onRange, signal);
  let [fetching, settling] = [new AbortController(), null];

  function onRange(range) {
    clearTimeout(settling);
    settling = setTimeout(load, settling === null ? 0 : SETTLING_MS, range);
  }

  async function load(range) {
    if (signal.aborted) return;
    const times = { since: iso(range.since), until: iso(range.until) };
    const isWhole = Math.abs(range.since - whole.since) + Math.abs(range.until - whole.until) < 2;
    const limits = isWhole ? { since: null, until: null } : times;
    note({ id: series.id, ...limits });
    const { location, variable } = series;
    exporting.href = route("export", { kind: "readings", location, variable, ...limits });
    fetching.abort();
    fetching = new AbortController();
    try {
      const wanted = { ...times, slices: Math.min(Math.ceil(plot.canvas.clientWidth / 2) || 1, 2000) };
      const found = await get(`/series/${series.id}/points`, wanted, AbortSignal.any([signal, fetching.signal]));
      plot.show(drawable(found));
      fill(status, summaryOf(found));
      fill(trouble);
    } catch (error) {
      fill(trouble, problem(error) || null);
    }
  }

  const button = (text, onclick, title) =>
    el("button", { class: "small", onclick, title, "aria-label": title }, text);
  const recent = Object.entries(RECENT)
    .filter(([, length]) => length < last - first)
    .map(([name, length]) => {
      const range = { since: last - length, until: last + length / 100 };
      return button(name, () => plot.move(range), `The last ${name.toLowerCase()} of readings`);
    });
  const zooms = [button("−", () => plot.zoom(0.5), "Zoom out"), button("+", () => plot.zoom(2), "Zoom in")];
  const key = ["reading", "doubtful", "bad", "gap"].map((name) => el("small", { class: `plot-key-${name}` }, name));
  fill(
    container,
    el(
      "div",
      { class: "heading" },
      el("h2", {}, titleOf(series), " ", el("small", {}, detailsOf(series))),
      el("div", { class: "row plot-buttons" }, recent, button("All", plot.reset), zooms, exporting),
    ),
    trouble,
    plot.element,
    el("div", { class: "heading" }, el("div", { class: "row plot-key" }, key), status),
    el(
      "small",
      {},
      "Drag to pan, scroll or pinch to zoom, and click a reading to open its line.",
      el("span", { class: "wide" }, " Keys: ← → + − , . Enter"),
    ),
  );
  const asked = (name) => [Date.parse(query.get(name)), whole[name]].find(Number.isFinite);
  plot.move({ since: asked("since"), until: asked("until") });
}

const drawable = ({ series, before, points, after, gaps }) => ({
  unit: series.unit,
  points: [before, ...points, after].filter(Boolean).map((point) => ({ ...point, at: Date.parse(point.time) })),
  gaps: gaps.map(({ start, end }) => ({ start: Date.parse(start), end: Date.parse(end) })),
});

function summaryOf({ points, thinned }) {
  if (thinned) return "Thinned, with peaks and flags kept. Zoom in for every reading.";
  return points.length ? plural(points.length, "reading") : "No readings in this time.";
}
