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
  const focused = node.contains(document.activeElement) && document.activeElement.getAttribute("href");
  patch(node, el("div", {}, children));
  // A link that moved to another row takes the focus with it.
  if (focused && document.activeElement.getAttribute("href") !== focused) {
    node.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
}

function patch(shown, wanted) {
  const children = [...wanted.childNodes];
  for (const [index, child] of children.entries()) {
    const old = shown.childNodes[index];
    if (!old) shown.append(child);
    else if (old.cloneNode().isEqualNode(child.cloneNode())) patch(old, child);
    else old.replaceWith(child);
  }
  while (shown.childNodes.length > children.length) shown.lastChild.remove();
}
