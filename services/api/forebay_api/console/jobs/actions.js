// Download, retry and undo.

import { post, queryString, url } from "../api.js";
import { confirm } from "../confirm.js";
import { el, field, formatNumber, notice, plural } from "../dom.js";
import { countOf, jobLink, storedKinds } from "./wording.js";

const NAMED_REFUSALS = 5;

function settingsIn(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(lines.map((line) => {
    const [key, ...value] = line.split("=");
    if (!value.length) throw new Error(`Write "${line.trim()}" as key=value.`);
    return [key.trim(), value.join("=").trim()];
  }));
}

function confirmRetry(title, explanation, path, onDone) {
  const settings = el("textarea", { rows: 2, placeholder: "timezone=Europe/London" });
  const act = async () => onDone(await post(path, { settings: settingsIn(settings.value) }));
  confirm({ title, verb: "Retry", act },
    el("p", {}, explanation),
    field("Settings to change (optional)", settings, "One key=value on each line."));
}

function retried({ started, refused, refused_count: count }) {
  const reason = (one) => el("div", {}, jobLink(one.id, one.reason));
  return notice(count ? "warn" : "good",
    `Retrying ${plural(started, "job")}.`,
    count > 0 && [` ${formatNumber(count)} could not be retried:`, refused.slice(0, NAMED_REFUSALS).map(reason)]);
}

export function retryAll(filter, onDone) {
  const explanation =
    "Every job that the filter matches, on all pages, runs again with today's importers and settings." +
    " Stored rows are swapped only if the new run succeeds. Mended jobs are left out.";
  const path = `/jobs/retry${queryString(filter)}`;
  confirmRetry("Retry all these jobs?", explanation, path, (reply) => onDone(retried(reply)));
}

function retry(job, onDone) {
  const swap = job.status === "committed" ? " Its rows are swapped only if that succeeds." : "";
  const explanation = `The kept file runs again with today's importers and settings.${swap}`;
  confirmRetry(`Retry ${job.file}?`, explanation, `/jobs/${job.id}/retry`, onDone);
}

function undo(job, onDone) {
  const act = () => post(`/jobs/${job.id}/undo`).then(onDone);
  if (job.attempt_of) {
    const explanation = el("p", {}, "The rows that the file stored earlier stay as they are.");
    return confirm({ title: "Dismiss this attempt?", verb: "Dismiss", act }, explanation);
  }
  const rows = storedKinds(job).map((pair) => countOf(...pair)).join(", ") || "its rows";
  confirm({ title: `Undo ${job.file}?`, verb: "Undo", tone: "danger", act },
    el("p", {}, `This takes ${rows} out of the database, and brings back any values that the file replaced.`),
    el("p", { class: "muted" }, "The file is kept, so Retry can store it again."));
}

export function actions(job, onDone) {
  const button = (text, ask) => el("button", { class: "writes", onclick: () => ask(job, onDone) }, text);
  return [
    job.sha256 && !job.pruned_at &&
      el("a", { class: "button", href: url(`/jobs/${job.id}/original`), download: true }, "Download", el("span", { class: "wide" }, " original")),
    job.can_retry && button("Retry…", retry),
    job.can_undo && button(job.attempt_of ? "Dismiss…" : "Undo…", undo),
  ];
}
