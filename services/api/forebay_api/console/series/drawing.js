// Draws readings, their flags and their gaps on a canvas.

import { colour } from "../canvas.js";
import { timeTicks, valueTicks } from "./axes.js";

const MARGIN = { top: 26, right: 10, bottom: 40 };
const FONT = "12px system-ui, sans-serif";
const TONES = { good: "--plot-1", doubtful: "--warn", bad: "--bad" };
const PIXELS_PER_DOT = 7;

/** `plot` has `points`, `gaps` and `unit`. Returns the frame in which they were drawn. */
export function drawPlot(context, width, height, plot, range, marked) {
  const paint = (name) => (context.fillStyle = context.strokeStyle = colour(context.canvas, name));
  const inView = plot.points.filter(({ at }) => at >= range.since && at <= range.until);
  const [low, high] = extent(inView.length ? inView : plot.points);
  const [top, bottom, right] = [MARGIN.top, height - MARGIN.bottom, width - MARGIN.right];
  const values = valueTicks(low, high, Math.max(3, (bottom - top) / 45));
  context.font = FONT;
  const left = 12 + Math.max(24, ...values.map(({ label }) => context.measureText(label).width));
  const frame = {
    left, right, top, bottom, inView,
    x: (at) => left + ((at - range.since) / (range.until - range.since)) * (right - left),
    y: (value) => bottom - ((value - low) / (high - low)) * (bottom - top),
  };
  drawAxes(context, paint, frame, values, timeTicks(range.since, range.until, (right - left) / 70), plot.unit);
  context.beginPath();
  context.rect(left, top, right - left, bottom - top);
  context.clip();
  drawGaps(context, paint, frame, plot.gaps);
  drawReadings(context, paint, frame, plot);
  if (marked) {
    paint("--text");
    context.beginPath();
    context.arc(frame.x(marked.at), frame.y(marked.value), 7, 0, 2 * Math.PI);
    context.stroke();
  }
  return frame;
}

function extent(points) {
  const values = points.length ? points.map(({ value }) => value) : [0];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = Math.max((high - low) * 0.06, Math.abs(high) * (low < high ? 1e-12 : 0.05)) || 1;
  return [low - room, high + room];
}

function drawAxes(context, paint, { left, right, top, bottom, x, y }, values, times, unit) {
  paint("--line");
  for (const { at } of values) context.fillRect(left, Math.round(y(at)), right - left, 1);
  paint("--edge");
  context.fillRect(left, bottom, right - left, 1);
  for (const { at } of times) context.fillRect(Math.round(x(at)), bottom, 1, 5);
  paint("--muted");
  context.fillText(unit ?? "", 0, top - 12);
  context.fillText("UTC", 0, bottom + 34);
  context.textAlign = "right";
  for (const { at, label } of values) context.fillText(label, left - 8, y(at) + 4);
  context.textAlign = "center";
  const write = (text, at, line) => {
    const half = context.measureText(text).width / 2;
    context.fillText(text, Math.max(30 + half, Math.min(x(at), right + MARGIN.right - half)), bottom + line);
  };
  for (const { at, label, under } of times) {
    write(label, at, 19);
    write(under ?? "", at, 34);
  }
}

function drawGaps(context, paint, { left, right, top, bottom, x }, gaps) {
  paint("--muted");
  context.globalAlpha = 0.16;
  for (const gap of gaps) {
    const [from, to] = [Math.max(x(gap.start), left - 1), Math.min(x(gap.end), right + 1)];
    if (to >= from) context.fillRect(from, top, Math.max(1, to - from), bottom - top);
  }
  context.globalAlpha = 1;
}

/** The line leaves out bad readings. A reading that no line reaches always gets a dot. */
function drawReadings(context, paint, { left, right, inView, x, y }, { points, gaps }) {
  const resumptions = new Set(gaps.map(({ end }) => end));
  const runs = [[]];
  for (const point of points) {
    if (resumptions.has(point.at)) runs.push([]);
    if (point.quality !== "bad") runs.at(-1).push(point);
  }
  paint(TONES.good);
  Object.assign(context, { lineWidth: 1.5, lineJoin: "round" });
  for (const run of runs) {
    context.beginPath();
    for (const { at, value } of run) context.lineTo(x(at), y(value));
    context.stroke();
  }
  const isSparse = inView.length * PIXELS_PER_DOT < right - left;
  const dotted = runs.filter((run) => isSparse || (run.length && x(run.at(-1).at) - x(run[0].at) < 2));
  for (const point of [...dotted.flat(), ...inView.filter(({ quality }) => quality !== "good")]) {
    paint(TONES[point.quality]);
    drawMark(context, point.quality, x(point.at), y(point.value));
  }
}

/** Each quality has a shape of its own, for those who cannot tell the colours apart. */
function drawMark(context, quality, x, y) {
  context.beginPath();
  if (quality === "good") context.arc(x, y, 2.5, 0, 2 * Math.PI);
  else if (quality === "bad") context.rect(x - 3.5, y - 3.5, 7, 7);
  else for (const [dx, dy] of [[0, -5], [5, 4], [-5, 4]]) context.lineTo(x + dx, y + dy);
  context.fill();
}
