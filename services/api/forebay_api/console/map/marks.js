// Tracks, contacts and geometries as they are drawn.

import { colour } from "../canvas.js";
import { wrapped } from "./camera.js";

const DOT_SPACING = 7;

/** A track's rows as points. A shape's corners are points too, which all lead to its line. */
export function pointsOf(track, found) {
  const rows = found.time.map((time, at) => ({
    track,
    time,
    latitude: found.latitude[at],
    longitude: found.longitude[at],
    job_id: found.job_id[at],
    line: found.line[at],
    joined: found.joined[at],
  }));
  const corners = found.shapes.flatMap(({ wkt, ...row }) =>
    [...wkt.matchAll(/\(([^()]+)\)/g)].flatMap(([, ring]) =>
      ring.split(",").map((pair, at) => {
        const [longitude, latitude] = pair.trim().split(/\s+/).map(Number);
        return { track, ...row, longitude, latitude, joined: at > 0 && !/POINT/i.test(wkt) };
      }),
    ),
  );
  return [...rows, ...corners.filter((one) => Math.abs(one.latitude) <= 90 && Math.abs(one.longitude) <= 360)];
}

export const placeOf = (camera, point) => [camera.left(camera.nearest(point.longitude)), camera.top(point.latitude)];

export function drawTrack(context, camera, points) {
  if (!points.length) return;
  const { kind, colour: name } = points[0].track;
  context.strokeStyle = context.fillStyle = colour(camera.canvas, name);
  context.lineWidth = 1.5;
  context.lineCap = "round";
  const dots = new Map();
  let last;
  points.forEach((point, at) => {
    const [left, top] = placeOf(camera, point);
    let length = Infinity;
    if (point.joined && last) {
      const across = (wrapped(point.longitude - last.longitude) / 360) * camera.scale;
      length = Math.hypot(across, top - last.top);
      drawLeg(context, last.left, last.top, last.left + across, top);
      // A leg that leaves at one side of the world comes in at the other.
      if (Math.abs(last.left + across - left) > 1) drawLeg(context, left - across, last.top, left, top);
    }
    const isEnd = !points[at + 1]?.joined;
    if (isEnd || length > DOT_SPACING) dots.set(`${left >> 1} ${top >> 1}`, [left, top]);
    last = { left, top, longitude: point.longitude };
  });
  for (const [left, top] of dots.values()) drawDot(context, kind, left, top);
}

/** One at a time, as a browser is slow to stroke a long path that crosses itself. */
function drawLeg(context, ...ends) {
  context.beginPath();
  context.moveTo(ends[0], ends[1]);
  context.lineTo(ends[2], ends[3]);
  context.stroke();
}

function drawDot(context, kind, left, top) {
  context.beginPath();
  if (kind === "geometries") context.rect(left - 3.5, top - 3.5, 7, 7);
  else context.arc(left, top, kind === "contacts" ? 4 : 2.5, 0, 2 * Math.PI);
  context[kind === "states" ? "fill" : "stroke"]();
}

export function drawRing(context, camera, point) {
  context.strokeStyle = colour(camera.canvas, "--text");
  context.lineWidth = 2;
  context.beginPath();
  context.arc(...placeOf(camera, point), 7, 0, 2 * Math.PI);
  context.stroke();
}
