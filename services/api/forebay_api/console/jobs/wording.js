// A job in words.

import { jobRoute } from "../address.js";
import { badge, el, formatAge, formatNumber, formatTime, plural } from "../dom.js";

export const ON_ITS_WAY = ["received", "parsing", "validating", "writing"];
export const NEEDS_ATTENTION = ["held", "rejected", "unmatched", "failed"];
export const STATUSES = [
  ...NEEDS_ATTENTION, ...ON_ITS_WAY, "committed", "duplicate", "superseded", "undone", "checked",
];

export function toneOf(status) {
  if (ON_ITS_WAY.includes(status)) return "busy";
  return { committed: "good", held: "warn", unmatched: "warn", rejected: "bad", failed: "bad" }[status] ?? "";
}

export const isBusy = (job) => !job.ended_at || ON_ITS_WAY.includes(job.attempt?.status);

export const statusBadge = (status) => badge(status, toneOf(status));

export const jobLink = (id, text) => el("a", { href: jobRoute(id) }, text);

export const age = (time) =>
  time && el("time", { class: "nowrap", title: `${formatTime(time)} UTC` }, formatAge(time));

/** The question that stands for a companion still to come. */
export const awaited = (job) => job.questions.find((one) => one.key === "companion");

export const storedKinds = (job) => Object.entries(job.counts).filter(([, count]) => count);

export const countOf = (kind, count) =>
  `${formatNumber(count)} ${count === 1 ? kind.replace(/ies$/, "y").replace(/s$/, "") : kind}`;

export const tally = (counts) =>
  Object.entries(counts)
    .filter(([, count]) => count)
    .map(([what, count]) => `${formatNumber(count)} ${what}`)
    .join(", ");

export const describe = (finding) => [finding.field, finding.message].filter(Boolean).join(": ");

export const progressOf = (job) =>
  job.progress != null &&
  el("span", { class: "nowrap" },
    el("progress", { value: job.progress, "aria-label": "Read" }), ` ${Math.floor(job.progress * 100)}%`);

/** What came of the job, in one line. */
export function summary(job) {
  if (!job.ended_at) return progressOf(job);
  if (job.attempt) return `Its ${job.attempt.action} is ${isBusy(job) ? "on its way" : job.attempt.status}`;
  if (job.status === "undone") return "Its rows were taken out";
  if (job.archive) return `Members: ${tally(job.archive.statuses) || "none"}`;
  if (job.errors.length) {
    const [first] = job.errors;
    const more = job.error_count > 1 ? ` (and ${formatNumber(job.error_count - 1)} more)` : "";
    return `${first.line ? `Line ${first.line}${first.field ? "," : ":"} ` : ""}${describe(first)}${more}`;
  }
  if (awaited(job)) return `Waits for ${awaited(job).suggestion}`;
  if (job.questions.length) return `Needs ${job.questions.map((one) => one.key).join(", ")}`;
  if (job.duplicate_of) return "The same as an earlier file";
  if (job.superseded_by) return "Replaced by another version";
  if (job.dry_run) return "A dry run";
  const counts = storedKinds(job).map((pair) => countOf(...pair)).join(", ") || "No rows";
  return job.warnings.length ? `${counts}; ${plural(job.warnings.length, "warning")}` : counts;
}
