// What lies behind the tracks: land, tiles if there are any, the graticule and the scale bar.

import { get } from "../api.js";
import { colour } from "../canvas.js";
import { wrapped } from "./camera.js";

const TILE_PIXELS = 256;
const MAX_TILE_ZOOM = 19;
const KEPT_TILES = 300;
const LINE_SPACING = 90;

export class Background {
  #land = { rings: [], middle: 0, width: 360 };
  #images = new Map();

  constructor(camera, tiles, redraw) {
    Object.assign(this, { camera, tiles, redraw });
  }

  async load(signal) {
    const { west, east, south, north } = this.camera.view(0.5);
    // Whole degrees, so that the browser's cache serves small moves.
    const view = { west: Math.floor(west), east: Math.ceil(east), south: Math.floor(south), north: Math.ceil(north) };
    if (east < west && view.east >= view.west) Object.assign(view, { west: -180, east: 180 });
    const { rings } = await get("/map/coastline", view, signal);
    const width = view.east - view.west + (view.east < view.west ? 360 : 0);
    this.#land = { rings, width, middle: view.west + width / 2 };
    this.redraw();
  }

  draw(context) {
    this.#drawLand(context);
    if (this.tiles) this.#drawTiles(context);
    drawGraticule(context, this.camera);
  }

  #drawLand(context) {
    const { camera } = this;
    const { rings, middle, width } = this.#land;
    const copies = width === 360 ? Math.ceil(camera.width / camera.scale / 2) : 0;
    context.beginPath();
    for (let copy = -copies; copy <= copies; copy++) {
      const shift = camera.nearest(middle) - middle + 360 * copy;
      for (const ring of rings) {
        ring.forEach(([x, y], at) => context[at ? "lineTo" : "moveTo"](camera.left(x + shift), camera.top(y)));
      }
    }
    context.fillStyle = colour(camera.canvas, "--land");
    context.fill("evenodd");
  }

  #drawTiles(context) {
    const { x: middle, y: centre, scale, width, height } = this.camera;
    const z = Math.min(Math.max(Math.round(Math.log2(scale / TILE_PIXELS)), 0), MAX_TILE_ZOOM);
    const [count, size] = [2 ** z, scale / 2 ** z];
    const [left, top] = [width / 2 - (middle + 0.5) * scale, height / 2 - (centre + 0.5) * scale];
    for (let y = Math.max(Math.floor(-top / size), 0); y < count && top + y * size < height; y++) {
      for (let x = Math.floor(-left / size); left + x * size < width; x++) {
        const image = this.#image({ z, x: ((x % count) + count) % count, y });
        // Half a pixel more hides the seams.
        if (image.naturalWidth) context.drawImage(image, left + x * size, top + y * size, size + 0.5, size + 0.5);
      }
    }
  }

  #image(tile) {
    const src = this.tiles.replace(/\{([zxy])\}/g, (_, name) => tile[name]);
    // Tile servers often refuse requests that do not say which site they are for.
    const image = this.#images.get(src) ?? Object.assign(new Image(), { referrerPolicy: "origin", onload: this.redraw, src });
    this.#images.delete(src);
    this.#images.set(src, image);
    if (this.#images.size > KEPT_TILES) this.#images.delete(this.#images.keys().next().value);
    return image;
  }
}

/** The least of 1, 2, 5, 10, 20... that is at least `value`. */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((times) => times * power >= value);
}

export function formatDegrees(value, [above, below], decimals) {
  const size = Number(Math.abs(value).toFixed(decimals));
  return `${size.toFixed(decimals)}°${size % 180 ? (value > 0 ? above : below) : ""}`;
}

function drawGraticule(context, camera) {
  const { canvas, width, height } = camera;
  function each(from, to, pixels, draw) {
    const wanted = ((to - from) * LINE_SPACING) / pixels;
    const step = wanted > 10 ? ([30, 60].find((one) => one >= wanted) ?? 90) : roundedUp(wanted);
    const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
    for (let at = Math.ceil(from / step); at * step <= to; at++) draw(at * step, decimals);
  }
  context.font = "11px system-ui, sans-serif";
  const [faint, muted] = [colour(canvas, "--graticule"), colour(canvas, "--muted")];
  function line(box, label, left, top) {
    context.fillStyle = faint;
    context.fillRect(...box.map(Math.round));
    context.fillStyle = muted;
    context.fillText(label, left, top);
  }
  each(camera.longitudeAt(0), camera.longitudeAt(width), width, (longitude, decimals) => {
    const left = camera.left(longitude);
    line([left, 0, 1, height], formatDegrees(wrapped(longitude), "EW", decimals), left + 4, 14);
  });
  each(camera.latitudeAt(height), camera.latitudeAt(0), height, (latitude, decimals) => {
    const top = camera.top(latitude);
    const isClear = top > 32 && top < height - 40;
    line([0, top, width, 1], isClear ? formatDegrees(latitude, "NS", decimals) : "", 5, top - 4);
  });
}

/** True at the middle of the map. */
export function drawScaleBar(context, camera) {
  const metres = Number(roundedUp(camera.metresPerPixel * 50).toPrecision(1));
  const [length, top] = [metres / camera.metresPerPixel, camera.height - 12];
  context.fillStyle = colour(camera.canvas, "--text");
  context.fillRect(12, top, length, 2);
  for (const left of [12, 11 + length]) context.fillRect(left, top - 4, 1, 4);
  context.fillText(metres < 1000 ? `${metres} m` : `${metres / 1000} km`, 18, top - 5);
}
