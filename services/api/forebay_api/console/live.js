// Keeps a page up to date without disturbing its reader.

import { el, fill, problem } from "./dom.js";

/**
 * Shows what `load(signal)` gives, now and after every `pause(value)` milliseconds.
 * Returns `refresh`, which does so at once, and `trouble`, an element that says when it fails.
 */
export function live({ load, show, pause, signal }) {
  const trouble = el("div", { class: "stack" });
  let round = new AbortController();
  let timer;

  async function refresh() {
    round.abort();
    clearTimeout(timer);
    if (signal.aborted) return;
    round = new AbortController();
    const wanted = AbortSignal.any([signal, round.signal]);
    let wait = 5000;
    try {
      const value = await load(wanted);
      wanted.throwIfAborted();
      fill(trouble);
      show(value);
      wait = pause(value);
    } catch (error) {
      if (wanted.aborted) return;
      if (error.status === undefined) throw error;
      if (trouble.textContent !== error.message) fill(trouble, problem(error));
    }
    timer = setTimeout(() => document.hidden || refresh(), wait);
  }

  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  refresh();
  return { refresh, trouble };
}

/** As `fill`, but touches only what differs, so that focus and selection stay. Not for listeners. */
export function update(node, ...children) {
  const focused = document.activeElement;
  patch(node, el("div", {}, children));
  // Moving a row takes the focus from it.
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

/** A table's row goes by its first link, so that the browser can hold it still as others come. */
const identity = (node) => node.nodeName + (node.nodeName === "TR" ? node.querySelector("a")?.href : "");

function patch(shown, wanted) {
  const unused = Map.groupBy(shown.childNodes, identity);
  const nodes = [...wanted.childNodes].map((child) => {
    const old = unused.get(identity(child))?.shift();
    if (!old?.cloneNode().isEqualNode(child.cloneNode())) return child;
    patch(old, child);
    return old;
  });
  for (const old of [...shown.childNodes]) if (!nodes.includes(old)) old.remove();
  for (const [index, node] of nodes.entries()) {
    if (shown.childNodes[index] !== node) shown.insertBefore(node, shown.childNodes[index] ?? null);
  }
}
