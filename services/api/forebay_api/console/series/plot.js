// A plot that can be panned and zoomed, and whose points lead to their source lines.

import { jobRoute } from "../address.js";
import { gestures, painted } from "../canvas.js";
import { badge, el, fill, formatNumber, formatTime } from "../dom.js";
import { drawPlot } from "./drawing.js";

const SHORTEST_MS = 10;
const [EARLIEST, LATEST] = ["0001-01-01T00:00Z", "9999-12-31T00:00Z"].map(Date.parse);
const STEP_KEYS = { ",": -1, ".": 1 };
const KEYS = "Arrows pan, + and - zoom, 0 shows all, comma and full stop pick a reading, Enter opens its line.";

/** `onRange(range)` is told of each move. `show(plot)` takes the points that were fetched for it. */
export function interactivePlot(label, whole, onRange, signal) {
  const canvas = el("canvas", { class: "plot", role: "application", "aria-label": `${label}. ${KEYS}` });
  const tip = el("div", { class: "plot-tip", role: "status", hidden: true });
  let [range, plot, frame, marked] = [whole, null, null, null];

  function draw(context, width, height) {
    if (!plot) return;
    frame = drawPlot(context, width, height, plot, range, marked);
    canvas.dataset.points = frame.inView.length;
  }
  const redraw = painted(canvas, draw, signal);

  function move({ since, until }) {
    const widest = 4 * (whole.until - whole.since);
    const half = Math.min(Math.max(until - since, SHORTEST_MS), Math.max(widest, 864e5)) / 2;
    const middle = Math.min(Math.max((since + until) / 2, whole.since - half), whole.until + half);
    range = { since: Math.max(middle - half, EARLIEST), until: Math.min(middle + half, LATEST) };
    mark(null);
    onRange(range);
  }

  const timeAt = (x) => range.since + ((x - frame.left) / (frame.right - frame.left)) * (range.until - range.since);

  function pan(dx) {
    const shift = frame ? timeAt(0) - timeAt(dx) : 0;
    move({ since: range.since + shift, until: range.until + shift });
  }

  function zoom(factor, x) {
    const pivot = frame && x !== undefined ? timeAt(x) : (range.since + range.until) / 2;
    move({ since: pivot - (pivot - range.since) / factor, until: pivot + (range.until - pivot) / factor });
  }

  /** Nearness in time counts for more, so that the pointer need not follow the line. */
  function nearest(x, y) {
    const distance = (point) => Math.hypot(frame.x(point.at) - x, (frame.y(point.value) - y) / 4);
    return frame?.inView.reduce((best, one) => (best && distance(best) <= distance(one) ? best : one), null);
  }

  function mark(point) {
    marked = point;
    tip.hidden = !point;
    redraw();
    if (!point) return;
    fill(tip, described(point, plot.unit));
    const [x, y] = [frame.x(point.at), frame.y(point.value)];
    const beside = x + 14 + tip.offsetWidth > canvas.clientWidth ? x - 14 - tip.offsetWidth : x + 14;
    const above = y - 12 - tip.offsetHeight;
    tip.style.translate = `${Math.max(0, beside)}px ${above < 0 ? y + 12 : above}px`;
  }

  const open = (point) => point && location.assign(jobRoute(point.job_id, point.line));

  /** A finger cannot hover, so its first tap tells of the reading. */
  function tap(x, y, event) {
    const point = nearest(x, y);
    const isNew = !marked || Math.abs(frame.x(marked.at) - x) > 16;
    if (event.pointerType !== "touch") open(point);
    else if (isNew && point !== marked) mark(point);
    else open(marked);
  }

  const reset = () => move(whole);
  const hover = (x, y) => mark(nearest(x, y));
  gestures(canvas, { pan, zoom, hover, leave: () => mark(null), tap, reset }, signal);
  canvas.addEventListener("keydown", ({ key }) => {
    const [step, points] = [STEP_KEYS[key], frame?.inView ?? []];
    const place = points.findIndex(({ time }) => time === marked?.time);
    if (key === "Enter") open(marked);
    else if (key === "Escape") mark(null);
    else if (step) mark(points.at((place < 0 ? Math.min(step, 0) : place + step) % points.length));
  });

  function show(fetched) {
    plot = fetched;
    redraw();
  }
  return { element: el("div", { class: "plot-frame" }, canvas, tip), canvas, move, zoom, reset, show };
}

function described(point, unit) {
  const bounds = ["minimum", "maximum"].filter((name) => point[name] !== null);
  const fraction = point.time.match(/\.\d*[1-9]/)?.[0] ?? "";
  return [
    el("strong", {}, `${formatNumber(point.value)} ${unit ?? ""}`),
    el("span", {}, `${formatTime(point.time)}${fraction} UTC`),
    bounds.map((name) => el("span", {}, `${name} ${formatNumber(point[name])}`)),
    point.quality !== "good" &&
      el("span", {}, badge(point.quality, point.quality === "bad" ? "bad" : "warn"), " ", point.reason),
    el("small", {}, `${point.file}, line ${formatNumber(point.line)}`),
  ];
}
