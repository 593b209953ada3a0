// Tracks, contacts and geometries on a map.

import { remember, route } from "../address.js";
import { get } from "../api.js";
import { el, empty, field, fill, formatNumber, heading, plural, problem } from "../dom.js";
import { scopeNotice } from "../jobs/scope.js";
import { createLegend } from "../map/legend.js";
import { createMap } from "../map/map.js";
import { pointsOf } from "../map/marks.js";

const REST_MS = 200;
const VIEW_MARGIN = 0.15;

function contactsRemark({ id, counts }) {
  const rows = el("a", { href: route("tables/contacts", { job: id }) }, "Show the contacts as rows");
  return counts.contacts > 0 && el("div", {}, "A contact is drawn only if it has a position of its own, not just a bearing or range. ", rows);
}

export async function show(main, { query, signal }) {
  const job = query.get("job");
  const search = (platform) => get("/tracks", { job, platform }, signal);
  const [listed, { tiles, credit }] = await Promise.all([search(), get("/map", {}, signal)]);
  const ofJob = await scopeNotice(job, route("tracks"), signal, contactsRemark);
  if (!listed.items.length) {
    const advice = ["Positions from files such as GPX, NMEA or REP appear here on a map. ", el("a", { href: route("jobs") }, "Upload a file"), "."];
    return fill(main, heading("Tracks"), ofJob, empty("No tracks yet", advice));
  }

  const trouble = el("div", { class: "stack" });
  const status = el("span", { class: "tracks-status", role: "status" });
  const exporting = el("a", { class: "button" }, "Export");
  const report = (error) => void fill(trouble, problem(error));
  const timeInput = (name) => el("input", { type: "datetime-local", max: "9999-12-30T00:00", value: query.get(name), onchange: chooseAgain });
  const [since, until] = ["since", "until"].map(timeInput);
  const legend = createLegend(listed, query.getAll("track"), (text) => search(text).catch(report), chooseAgain);
  const map = createMap({ tiles, onMove: loadSoon, onFit: () => load(true).catch(report), signal });
  let loading = new AbortController();
  let timer;
  const [x, y, scale] = (query.get("at") ?? "").split("_").map(Number);
  let isPlaced = [x, y, scale].every(Number.isFinite) && scale > 0;
  /** The chosen tracks wherever they go, or null if the choice has changed. */
  let whole = null;

  const filter = () => ({ job, since: since.value, until: until.value });

  async function fetchPoints(view, signal) {
    const tracks = legend.shown();
    if (!tracks.length) return { items: [], points: [] };
    const { items } = await get("/tracks/points", { ...filter(), ...view, track: tracks.map(({ id }) => id) }, signal);
    return { items, points: items.map((found, at) => pointsOf(tracks[at], found)) };
  }

  function display({ items, points }, where) {
    map.show(points);
    const count = items.reduce((sum, one) => sum + one.count + one.shapes.length, 0);
    const thinned = items.some((one) => one.thinned) && `, thinned to ${formatNumber(points.flat().length)}. Zoom in for more`;
    const cut = items.some((one) => one.more_shapes) && " Choose a shorter time to see all shapes.";
    fill(status, legend.shown().length ? [plural(count, "position"), where, thinned, ".", cut] : "Choose a platform.");
  }

  function keepAddress() {
    const [tracks, { x, y, scale }] = [legend.shown(), map.camera];
    const some = legend.isAll() ? [] : tracks;
    remember({ ...filter(), track: some.map(({ id }) => id), at: [x, y, scale].map((one) => Number(one.toPrecision(10))).join("_") });
    const kind = tracks.some((one) => one.kind === "states") ? "states" : tracks[0]?.kind;
    exporting.href = route("export", { kind, ...filter(), platform: [...new Set(some.map((one) => one.platform))] });
  }

  async function load(fits) {
    clearTimeout(timer);
    loading.abort();
    loading = new AbortController();
    const current = AbortSignal.any([signal, loading.signal]);
    const isNew = !whole;
    fits ||= !isPlaced;
    fill(trouble);
    if (isNew) fill(status, "Loading…");
    whole ??= await fetchPoints({}, current);
    current.throwIfAborted();
    if (fits) map.camera.fit(whole.points.flat());
    isPlaced = true;
    if (isNew || fits) display(whole);
    keepAddress();
    await map.background.load(current);
    if (!fits && whole?.items.some((one) => one.thinned)) {
      display(await fetchPoints(map.camera.view(VIEW_MARGIN), current), " around the view");
    }
  }

  function loadSoon() {
    loading.abort();
    clearTimeout(timer);
    timer = setTimeout(() => load(false).catch(report), REST_MS);
  }

  function chooseAgain() {
    whole = null;
    loadSoon();
  }

  fill(
    main,
    heading("Tracks", exporting),
    ofJob,
    trouble,
    el("div", { class: "tracks-layout" },
      el("div", { class: "tracks-view" }, map.node, el("small", { class: "tracks-foot" }, status, el("span", {}, credit))),
      el("div", { class: "stack" },
        el("div", { class: "card" }, field("From (UTC)", since), field("Until (UTC)", until)),
        legend.node,
      ),
    ),
  );
  if (isPlaced) Object.assign(map.camera, { x, y, scale }).zoom(1);
  await load(false).catch(report);
}
