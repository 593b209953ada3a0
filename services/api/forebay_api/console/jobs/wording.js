// A job in words.

import { jobRoute } from "../address.js";
import { badge, el, formatAge, formatNumber, formatTime } from "../dom.js";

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

export const isMended = (job) => Boolean(job.superseded_by) && NEEDS_ATTENTION.includes(job.status);

export const statusBadge = (status) => badge(status, toneOf(status));

export const jobBadge = (job) => (isMended(job) ? badge(job.status, "") : statusBadge(job.status));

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
