// What part of the Earth a canvas shows, in Web Mercator. The world is one unit wide.

const RADIANS = Math.PI / 180;
const POLE = 89.99;
const MAX_SCALE = 2 ** 31;
const FIT_SCALE = 2 ** 24;
const EQUATOR_METRES = 40_075_017;

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const southing = (latitude) => -Math.asinh(Math.tan(clamp(latitude, -POLE, POLE) * RADIANS)) / (2 * Math.PI);

export const wrapped = (longitude) => longitude - 360 * Math.round(longitude / 360);

export class Camera {
  x = 0;
  y = 0;
  /** The width of the world in pixels. */
  scale = 1000;

  constructor(canvas) {
    this.canvas = canvas;
  }

  get width() { return this.canvas.clientWidth; }
  get height() { return this.canvas.clientHeight; }
  get metresPerPixel() { return (EQUATOR_METRES * Math.cos(this.latitudeAt(this.height / 2) * RADIANS)) / this.scale; }

  left(longitude) { return (longitude / 360 - this.x) * this.scale + this.width / 2; }
  top(latitude) { return (southing(latitude) - this.y) * this.scale + this.height / 2; }
  longitudeAt(left) { return ((left - this.width / 2) / this.scale + this.x) * 360; }
  latitudeAt(top) { return Math.atan(Math.sinh(-2 * Math.PI * ((top - this.height / 2) / this.scale + this.y))) / RADIANS; }

  /** The world repeats. This is the longitude's copy that is nearest to the middle. */
  nearest(longitude) { return this.x * 360 + wrapped(longitude - this.x * 360); }

  pan(dx, dy) {
    this.x = wrapped((this.x - dx / this.scale) * 360) / 360;
    this.y = clamp(this.y - dy / this.scale, southing(POLE), southing(-POLE));
  }

  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const scale = clamp(this.scale * factor, Math.min(this.width, this.height) * 0.8, MAX_SCALE);
    const growth = scale / this.scale - 1;
    this.scale = scale;
    this.pan((this.width / 2 - left) * growth, (this.height / 2 - top) * growth);
  }

  /** Leaves out the widest stretch of longitude that has no point, wherever that lies. */
  fit(points) {
    if (!points.length) return;
    const xs = Float64Array.from(points, (point) => point.longitude / 360).sort();
    const ys = Float64Array.from(points, (point) => southing(point.latitude)).sort();
    let [west, east] = [xs[0], xs.at(-1)];
    for (let at = 1; at < xs.length; at++) {
      if (xs[at - 1] + 1 - xs[at] < east - west) [west, east] = [xs[at], xs[at - 1] + 1];
    }
    [this.x, this.y] = [(west + east) / 2, (ys[0] + ys.at(-1)) / 2];
    this.scale = Math.min(this.width / (east - west), this.height / (ys.at(-1) - ys[0]), FIT_SCALE);
    this.zoom(0.8);
  }

  /** As the API takes it, with a margin that is a share of the canvas. */
  view(margin) {
    const [west, east] = [-margin, 1 + margin].map((share) => this.longitudeAt(share * this.width));
    const [north, south] = [-margin, 1 + margin].map((share) => this.latitudeAt(share * this.height));
    const sides = east - west < 360 ? { west: wrapped(west), east: wrapped(east) } : { west: -180, east: 180 };
    return { ...sides, south: south < -POLE ? -90 : south, north: north > POLE ? 90 : north };
  }
}
