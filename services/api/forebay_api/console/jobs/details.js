// What there is to know about a job: its stages, what it stored, its members and its file.

import { route } from "../address.js";
import { url } from "../api.js";
import { card, el, facts, formatDuration, formatNumber, formatSize, formatTime, plural, table } from "../dom.js";
import { countOf, jobLink, statusBadge, storedKinds, tally, toneOf } from "./wording.js";

const STAGES = { parsing: "Parse", validating: "Validate", writing: "Write" };
const MAP = ["tracks", "Show on the map"];
const ROWS = ["tables", "Show rows"];
const PAGES = {
  states: MAP,
  contacts: MAP,
  geometries: MAP,
  readings: ["series", "Show series"],
  grids: ["grids", "Show grids"],
  comments: ["tables/comments", "Show rows"],
  activations: ["tables/activations", "Show rows"],
};
const NOTABLE_WAIT_SECONDS = 1;

const seconds = (from, to) => Math.max(0, (new Date(to) - new Date(from)) / 1000);

const step = (tone, name, said) => el("li", { class: tone }, el("span", {}, name), el("small", {}, said));

function stageStep(job, name) {
  const stage = job.stages.find((one) => one.name === name);
  if (!stage) return step("ahead", STAGES[name], job.ended_at && "not run");
  if (!stage.began_at) return step("busy", STAGES[name], "waiting");
  if (!stage.ended_at) return job.ended_at ? step("", STAGES[name], "cut short") : step("busy", STAGES[name], "at work");
  const waited = seconds(stage.queued_at, stage.began_at);
  const wait = waited >= NOTABLE_WAIT_SECONDS && `, after waiting ${formatDuration(waited)}`;
  return step("", STAGES[name], [formatDuration(seconds(stage.began_at, stage.ended_at)), wait]);
}

export const stages = (job) =>
  card("Stages", el("ol", { class: "stages" },
    step("", "Received", `${formatTime(job.received_at)} UTC`),
    Object.keys(STAGES).map((name) => stageStep(job, name)),
    job.ended_at && step(toneOf(job.status), job.status, `${formatTime(job.ended_at)} UTC`)));

function storedRow(job, what, [page, label], exported) {
  const link = (name, params, text) =>
    el("a", { class: "button small", href: route(name, { job: job.id, ...params }) }, text);
  return el("div", { class: "row stored" },
    el("strong", {}, what),
    el("div", { class: "row" },
      link(page, {}, label),
      exported && link("export", exported, "Export")));
}

export function stored(job) {
  const kinds = storedKinds(job).filter(([kind]) => kind !== "rows");
  const tables = Object.entries(job.tables);
  if (job.status !== "committed" || kinds.length + tables.length === 0) return null;
  // A graph job's file is named after its graph.
  const graph = job.file.split("/").pop().replace(/\.json$/, "");
  const exported = (kind) => kind !== "grids" && (kind === "triples" ? { graph } : { kind });
  return card("Stored",
    kinds.map(([kind, count]) => storedRow(job, countOf(kind, count), PAGES[kind] ?? ROWS, exported(kind))),
    tables.map(([name, count]) => storedRow(job, `${plural(count, "row")} in ${name}`, ROWS, { table: name })),
    job.values && tally(job.values) && el("small", {}, `Values: ${tally(job.values)}`));
}

export function members({ id, archive }) {
  if (!archive) return null;
  const rows = [
    ...archive.members.map((one) => [jobLink(one.id, one.file), statusBadge(one.status)]),
    ...archive.passed_over.map((one) => [one.file, el("small", {}, `Passed over: ${one.reason}`)]),
  ];
  const unlisted = archive.passed_over_count - archive.passed_over.length;
  return card("Members",
    rows.length > 0 && el("div", { class: "members" }, table(["File", "Status"], rows)),
    unlisted > 0 && el("small", {}, `${formatNumber(unlisted)} more were passed over.`),
    el("a", { href: route("jobs", { parent: id }) }, "Show them in the job list"));
}

export function about(job) {
  const companion = (name) =>
    el("div", {}, job.pruned_at ? name : el("a", { href: url(`/jobs/${job.id}/original`, { companion: name }), download: true }, name));
  const setting = ([key, value]) => el("code", { class: "setting", title: value }, `${key}=${value}`);
  return card("Details", facts([
    ["Folder", job.folder && el("a", { href: route("jobs", { folder: job.folder }) }, job.folder)],
    ["Archive", job.parent_id && jobLink(job.parent_id, "Its archive's job")],
    ["Size", formatSize(job.size)],
    ["Companions", job.companions.map(companion)],
    ["Read as", job.importers.join(", ")],
    ["Settings", Object.entries(job.settings).map(setting)],
    ["Privacy", job.privacy],
    ["Validation", job.validation_skipped && "skipped"],
    ["Sent by", job.received_by],
    ["Job", el("code", {}, job.id)],
    ["SHA-256", job.sha256 && el("code", {}, job.sha256)],
  ]));
}
