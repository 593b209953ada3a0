// Grids as images, one time after another.

import { jobRoute } from "../address.js";
import { get, url } from "../api.js";
import { el, facts, fill, formatNumber, formatTime, problem } from "../dom.js";
import { choose, detailsOf, note, nothing, titleOf } from "../series/chooser.js";

const PAGE_SIZE = 1000;
const SETTLING_MS = 80;

const PAGE = {
  name: "grids",
  title: "Grids",
  kind: "grids",
  purpose: "Radar images and model fields are shown here.",
  example: "such as an Esri ASCII grid or NetCDF.",
  view,
};

export const show = (main, options) => choose(main, PAGE, options);

async function view(container, series, { query, signal }) {
  const slider = el("input", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Time", oninput: () => step(0) });
  const [earlier, later] = [["‹", "Earlier", -1], ["›", "Later", 1]].map(([text, name, by]) =>
    el("button", { "aria-label": name, title: name, onclick: () => step(by) }, text),
  );
  const controls = el("div", { class: "grid-steps" }, earlier, slider, later);
  const when = el("span", { class: "muted", role: "status" });
  const picture = el("div", { class: "stack" }, el("p", { class: "muted" }, "Loading…"));
  const grids = [];
  let [next, settling, fetching] = [null, null, new AbortController()];

  async function loadPage(cursor) {
    const wanted = { series: series.id, job: query.get("job"), cursor, limit: PAGE_SIZE };
    next = null;
    const page = await get("/grids", wanted, signal);
    next = page.next;
    slider.max = grids.push(...page.items) - 1;
  }

  function step(by) {
    slider.valueAsNumber += by;
    const place = slider.valueAsNumber;
    const count = `${formatNumber(place + 1)} of ${formatNumber(grids.length)}${next ? " or more" : ""}`;
    fill(when, `${formatTime(grids[place].time)} UTC`, grids.length > 1 && ` · ${count}`);
    earlier.disabled = !place;
    later.disabled = place === grids.length - 1 && !next;
    clearTimeout(settling);
    settling = setTimeout(load, SETTLING_MS, grids[place]);
  }

  async function load(grid) {
    if (signal.aborted) return;
    note({ id: series.id, time: grid.time });
    fetching.abort();
    const stop = AbortSignal.any([signal, (fetching = new AbortController()).signal]);
    try {
      const image = imageOf(grid, picture.clientWidth);
      // Picture and legend change together, so that neither is ever read with the other's forerunner.
      const [described] = await Promise.all([get(`/grids/${grid.id}`, {}, stop), image.decode()]);
      stop.throwIfAborted();
      fill(picture, el("div", { class: "grid-frame" }, image), legendOf(described), factsOf(described));
      if (next && grid === grids.at(-1)) await loadPage(next).then(() => step(0));
    } catch (error) {
      if (!stop.aborted) fill(picture, problem(error));
    }
  }

  const asked = Date.parse(query.get("time"));
  const isAsked = (grid) => Date.parse(grid.time) >= asked;
  do await loadPage(next);
  while (next && asked && !grids.some(isAsked));
  if (!grids.length) return fill(container, nothing(PAGE, query.get("job")));
  controls.hidden = grids.length === 1;
  const title = el("h2", {}, titleOf(series), " ", el("small", {}, detailsOf(series)));
  fill(container, el("div", { class: "heading" }, title, when), controls, picture);
  step(Math.max(0, grids.findIndex(isAsked)));
}

/** No more cells than the screen has pixels for, or the browser would drop peaks in shrinking it. */
function imageOf(grid, room) {
  const shape = (grid.column_count * grid.cell_width) / (grid.row_count * grid.cell_height);
  const width = Math.min(room, Math.max(280, 0.55 * innerHeight) * shape);
  const pixelsPerCell = Math.min(width / grid.column_count, width / shape / grid.row_count);
  const longest = Math.max(grid.column_count, grid.row_count);
  const size = Math.min(Math.max(1, Math.floor(longest * pixelsPerCell * devicePixelRatio)), 4096);
  const image = el("img", { src: url(`/grids/${grid.id}/image`, { size }), alt: titleOf(grid) });
  Object.assign(image.style, { width: `${width}px`, aspectRatio: shape });
  return image;
}

function legendOf({ minimum, maximum, colours, unit }) {
  if (minimum === null) return el("p", { class: "grid-legend muted" }, "Every cell is missing.");
  const ramp = el("span", { class: "grid-ramp" });
  ramp.style.background = minimum < maximum ? `linear-gradient(to right, ${colours})` : colours[0];
  const amount = (value) => el("span", {}, `${formatNumber(Number(value.toPrecision(6)))} ${unit ?? ""}`);
  const missing = el("small", { class: "grid-missing" }, "missing");
  return el("div", { class: "grid-legend" }, amount(minimum), ramp, amount(maximum), missing);
}

function factsOf(grid) {
  const pair = (one, other, joint) => [one, other].map(formatNumber).join(joint);
  return facts([
    ["Cells", `${pair(grid.column_count, grid.row_count, " × ")}, each ${pair(grid.cell_width, grid.cell_height, " × ")}`],
    ["Corner", `west ${pair(grid.west, grid.north, ", north ")}`],
    ["Coordinates", grid.crs],
    ["Source", el("a", { href: jobRoute(grid.job_id, grid.line) }, `${grid.file}, line ${formatNumber(grid.line)}`)],
  ]);
}
