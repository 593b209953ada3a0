// A canvas that stays sharp at any size, and pans and zooms by mouse, touch and keyboard.
// Positions are CSS pixels from its top left corner. Its size must come from CSS.

const TAP_PIXELS = 5;
const KEY_PAN = 0.15;
const KEY_ZOOM = 1.5;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": KEY_ZOOM, "=": KEY_ZOOM, "-": 1 / KEY_ZOOM };

/** Calls `draw(context, width, height)` when size or colours change. Returns `redraw()`. */
export function painted(canvas, draw, signal) {
  let frame = 0;
  function paint() {
    frame = 0;
    const { clientWidth: width, clientHeight: height } = canvas;
    if (signal.aborted || !width || !height) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    draw(context, width, height);
  }
  const redraw = () => void (frame ||= requestAnimationFrame(paint));
  const observer = new ResizeObserver(redraw);
  observer.observe(canvas);
  signal.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw, { signal });
  return redraw;
}

/**
 * `pan(dx, dy)` moves the picture. `zoom(factor, x, y)` enlarges it about a place.
 * `hover(x, y)` follows the pointer until `leave()`. `tap(x, y, event)` is a click without a drag.
 * `reset()` is the key 0 or Home.
 */
export function gestures(canvas, { pan, zoom, hover, leave, tap, reset }, signal) {
  const pointers = new Map();
  let travelled = 0;
  const on = (type, listener) => canvas.addEventListener(type, listener, { signal, passive: false });
  const placeOf = (event) => ({ x: event.offsetX, y: event.offsetY });
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  canvas.tabIndex = 0;
  canvas.style.touchAction = "none";

  on("pointerdown", (event) => {
    if (event.button) return;
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, placeOf(event));
    canvas.setPointerCapture(event.pointerId);
  });
  on("pointermove", (event) => {
    const [was, now] = [pointers.get(event.pointerId), placeOf(event)];
    if (!was) return hover?.(now.x, now.y);
    travelled += distance(was, now);
    pointers.set(event.pointerId, now);
    if (travelled < TAP_PIXELS) return;
    pan((now.x - was.x) / pointers.size, (now.y - was.y) / pointers.size);
    const other = [...pointers.values()].find((place) => place !== now);
    if (other && distance(was, other) && distance(now, other)) {
      const factor = distance(now, other) / distance(was, other);
      zoom(factor, (now.x + other.x) / 2, (now.y + other.y) / 2);
    }
  });
  on("pointerup", (event) => {
    const wasDown = pointers.delete(event.pointerId);
    if (wasDown && travelled < TAP_PIXELS) tap?.(event.offsetX, event.offsetY, event);
  });
  on("pointercancel", (event) => pointers.delete(event.pointerId));
  on("pointerleave", (event) => event.pointerType === "touch" || leave?.());
  on("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    zoom(Math.exp(-pixels / 400), event.offsetX, event.offsetY);
  });
  on("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { clientWidth: width, clientHeight: height } = canvas;
    const [arrow, factor] = [ARROWS[event.key], ZOOMS[event.key]];
    if (arrow && !event.shiftKey) pan(arrow[0] * KEY_PAN * width, arrow[1] * KEY_PAN * height);
    else if (factor) zoom(factor, width / 2, height / 2);
    else if (event.key === "0" || event.key === "Home") reset?.();
    else return;
    event.preventDefault();
  });
}

/** The value that one of the style sheet's colour variables has now. */
export const colour = (canvas, name) => getComputedStyle(canvas).getPropertyValue(name).trim();
