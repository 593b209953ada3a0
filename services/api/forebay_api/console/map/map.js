// A map of points that pans and zooms, and leads from each point to its source line.

import { jobRoute } from "../address.js";
import { gestures, painted } from "../canvas.js";
import { el, fill, formatTime } from "../dom.js";
import { Background, drawScaleBar, formatDegrees } from "./background.js";
import { Camera } from "./camera.js";
import { drawRing, drawTrack, placeOf } from "./marks.js";

const REACH_PIXELS = 16;
const STEPS = { ".": 1, ",": -1 };
const KEYS = "Drag or use the arrows to move, + and - to zoom, . and , to step through points, and Enter to open one.";

export const nameOf = (track) => [track.platform ?? "No platform", track.sensor].filter(Boolean).join(" · ");

/** `onMove()` follows every change of view, and `onFit()` asks for all to be shown. */
export function createMap({ tiles, onMove, onFit, signal }) {
  const canvas = el("canvas", { role: "application", "aria-label": `Map. ${KEYS}`, onkeydown });
  const tip = el("div", { class: "tracks-tip", role: "status", hidden: true });
  const camera = new Camera(canvas);
  const redraw = painted(canvas, draw, signal);
  const background = new Background(camera, tiles, redraw);
  let tracks = [];
  let chosen = null;
  let size = "";

  function draw(context, width, height) {
    background.draw(context);
    for (const points of tracks) drawTrack(context, camera, points);
    if (chosen) drawRing(context, camera, chosen);
    drawScaleBar(context, camera);
    canvas.dataset.points = tracks.reduce((sum, points) => sum + points.length, 0);
    if (size && size !== `${width} ${height}`) onMove();
    size = `${width} ${height}`;
  }

  function choose(point) {
    if (point === chosen) return;
    chosen = point;
    tip.hidden = !point;
    redraw();
    if (!point) return;
    const position = `${formatDegrees(point.latitude, "NS", 5)} ${formatDegrees(point.longitude, "EW", 5)}`;
    const lines = [point.time && `${formatTime(point.time)} UTC`, position].map((text) => el("div", {}, text));
    fill(tip, el("strong", {}, nameOf(point.track)), lines, el("small", {}, `Opens line ${point.line}`));
    const [left, top] = placeOf(camera, point);
    const above = top - tip.offsetHeight - 12;
    tip.style.left = `${Math.max(4, Math.min(left + 12, camera.width - tip.offsetWidth - 4))}px`;
    tip.style.top = `${above < 0 ? top + 12 : above}px`;
  }

  function pointAt(x, y) {
    let [best, least] = [null, REACH_PIXELS];
    for (const point of tracks.flat()) {
      const [left, top] = placeOf(camera, point);
      const distance = Math.hypot(left - x, top - y);
      if (distance < least) [best, least] = [point, distance];
    }
    return best;
  }

  function open(point) {
    if (point) location.hash = jobRoute(point.job_id, point.line);
  }

  function onkeydown({ key }) {
    if (key === "Enter") open(chosen);
    if (key === "Escape") choose(null);
    if (!STEPS[key]) return;
    const inView = tracks.flat().filter((point) => {
      const [left, top] = placeOf(camera, point);
      return left >= 0 && left <= camera.width && top >= 0 && top <= camera.height;
    });
    const at = inView.indexOf(chosen);
    choose(inView.at(at < 0 ? Math.min(STEPS[key], 0) : (at + STEPS[key]) % inView.length) ?? null);
  }

  const moving = (change) => (...values) => {
    change.apply(camera, values);
    choose(null);
    redraw();
    onMove();
  };
  const [pan, zoom] = [moving(camera.pan), moving(camera.zoom)];
  function hover(x, y) {
    choose(pointAt(x, y));
    canvas.style.cursor = chosen ? "pointer" : "";
  }
  function tap(x, y, event) {
    const point = pointAt(x, y);
    // A finger cannot hover, so its first tap shows the point and its second opens it.
    if (event.pointerType === "touch" && point !== chosen) choose(point);
    else open(point);
  }
  gestures(canvas, { pan, zoom, hover, tap, leave: () => choose(null), reset: onFit }, signal);

  const button = (text, label, onclick) => el("button", { "aria-label": label, title: label, onclick }, text);
  const controls = [button("+", "Zoom in", () => zoom(2)), button("−", "Zoom out", () => zoom(0.5)), button("Fit", "Fit all", onFit)];
  return {
    node: el("div", { class: "tracks-map" }, canvas, el("div", { class: "tracks-controls" }, controls), tip),
    camera,
    background,
    show(shown) {
      tracks = shown;
      choose(null);
      redraw();
    },
  };
}
