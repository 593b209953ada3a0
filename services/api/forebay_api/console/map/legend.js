// The tracks that there are, and which of them are shown.

import { el, fill, formatNumber, formatTime } from "../dom.js";
import { nameOf } from "./map.js";

const MAX_SHOWN = 200;
const COLOURS = 6;

function spanOf({ start, end }) {
  const [from, to] = [start, end].map((time) => formatTime(time).slice(0, 16));
  if (!from || from === to) return to;
  const [firstDay, lastDay] = [from.slice(0, 10), to.slice(0, 10)];
  return firstDay === lastDay ? `${from} to ${to.slice(11)}` : `${firstDay} to ${lastDay}`;
}

/** Each track, its place among those of its name and kind, and their count. A merge leaves such namesakes. */
function numbered(tracks) {
  const counts = new Map();
  const keyOf = (track) => `${track.kind} ${nameOf(track)}`;
  const places = tracks.map(keyOf).map((key) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key));
  return tracks.map((track, at) => [track, places[at], counts.get(keyOf(track))]);
}

/** `search(text)` gives a list as the API does. `wanted` are the ids to start with, or none for all. */
export function createLegend(first, wanted, search, onChange) {
  const known = new Map();
  const platforms = new Map();
  const shown = new Set();
  const list = el("div", { class: "tracks-list" });
  let listed;

  function change(tracks, isShown) {
    for (const { id } of tracks) {
      if (!isShown) shown.delete(id);
      else if (shown.size < MAX_SHOWN) shown.add(id);
    }
    for (const box of list.querySelectorAll("input")) {
      box.checked = shown.has(box.value);
      box.disabled = !box.checked && shown.size === MAX_SHOWN;
    }
  }

  function row([track, place, namesakes]) {
    if (!platforms.has(track.platform)) platforms.set(track.platform, platforms.size);
    track.colour = `--plot-${(platforms.get(track.platform) % COLOURS) + 1}`;
    known.set(track.id, track);
    const swatch = el("span", { class: `tracks-swatch ${track.kind}` });
    swatch.style.color = `var(${track.colour})`;
    const onchange = (event) => onChange(change([track], event.target.checked));
    const name = [nameOf(track), track.kind !== "states" && el("span", { class: "muted" }, ` ${track.kind}`)];
    if (namesakes > 1) name.push(el("span", { class: "muted" }, ` (${place} of ${namesakes})`));
    const text = el("span", {}, el("div", {}, name), el("small", {}, spanOf(track)));
    return el("label", { class: "check" }, el("input", { type: "checkbox", value: track.id, onchange }), swatch, text);
  }

  function display({ items, more }) {
    listed = items;
    const notes = [
      !items.length && "No platform has such a name.",
      items.length > MAX_SHOWN && `Up to ${MAX_SHOWN} are shown at a time.`,
      more && `These are the first ${formatNumber(items.length)}: search for others.`,
    ];
    fill(list, notes.map((note) => note && el("small", {}, note)), numbered(items).map(row));
    change([], true);
  }

  async function oninput({ target }) {
    const text = target.value;
    const found = await search(text);
    if (found && text === target.value) display(found);
  }

  display(first);
  change(listed.filter(({ id }) => !wanted.length || wanted.includes(id)), true);
  const button = (text, onclick) => el("button", { class: "small", onclick }, text);
  const all = button("All", () => onChange(change(listed, true)));
  const none = button("None", () => onChange(change([...known.values()], false)));
  const finder = el("input", { type: "search", placeholder: "Find a platform", "aria-label": "Find a platform", oninput });
  const head = el("div", { class: "heading" }, el("h2", {}, "Platforms"), el("div", { class: "row" }, all, none));
  return {
    node: el("section", { class: "card tracks-legend" }, head, finder, list),
    shown: () => [...shown].map((id) => known.get(id)),
    isAll: () => !first.more && first.items.every(({ id }) => shown.has(id)),
  };
}
