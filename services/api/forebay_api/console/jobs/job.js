// One job: what became of its file, and what can be done about it.

import { jobRoute, route } from "../address.js";
import { get } from "../api.js";
import { card, el, fill, formatNumber, formatTime, heading, notice, plural, problem } from "../dom.js";
import { live, update } from "../live.js";
import { session } from "../session.js";
import { actions } from "./actions.js";
import { about, members, stages, stored } from "./details.js";
import { questions } from "./questions.js";
import { sourceView } from "./source.js";
import { ON_ITS_WAY, describe, isBusy, isMended, jobBadge, jobLink, progressOf, toneOf } from "./wording.js";

const MEANINGS = {
  held: "Nothing is stored yet. The job goes on once it has what it asks for.",
  rejected: "Nothing was stored. Mend the file and send it again, or change its settings and retry.",
  unmatched: "Nothing was stored, because no importer knows this format.",
  failed: "Nothing was stored. Forebay or a plug-in is at fault, not the file. Retry once that is mended.",
  undone: "Its rows were taken out. Retry stores them again.",
  checked: "A dry run found no error. Nothing was stored.",
};

function verdict(job) {
  const say = (...words) => notice(toneOf(job.status), words);
  if (!job.ended_at) return say("On its way. ", progressOf(job));
  if (job.duplicate_of) return say("The same as ", jobLink(job.duplicate_of, "an earlier file"), ", so it was not stored twice.");
  if (isMended(job)) {
    return notice("", "Mended by ", jobLink(job.superseded_by, job.superseded_by),
      ", a later version of the file. If that holds other data, what this one failed to store is still missing.");
  }
  if (job.superseded_by) return say("Replaced by ", jobLink(job.superseded_by, "another version of the file"), ". If the file only grew, its older rows still lead here.");
  // An archive's members are stored or not one by one.
  if (job.archive?.statuses.committed && job.status !== "committed") {
    return say("Its committed members are stored. Open the others below to see why they are not.");
  }
  return !job.archive && MEANINGS[job.status] && say(MEANINGS[job.status]);
}

function attemptNotice({ attempt, attempt_of: earlier }) {
  if (earlier) return notice("", "This is an attempt to change ", jobLink(earlier, "a committed job"), ", whose rows stay until it succeeds.");
  if (!attempt) return null;
  if (ON_ITS_WAY.includes(attempt.status)) return notice("busy", `The ${attempt.action} is on its way.`);
  const next = attempt.status === "held" ? "Answer its questions" : "See why";
  return notice("warn", `The ${attempt.action} is ${attempt.status}, so the earlier rows stay. `, jobLink(attempt.id, next));
}

function findings(job, noun, all, count, goTo) {
  if (!all.length) return null;
  function place(line) {
    if (!goTo) return el("span", { class: "muted" }, `Line ${line}`);
    const onclick = (event) => {
      event.preventDefault();
      goTo(line);
    };
    return el("a", { href: jobRoute(job.id, line), onclick }, `Line ${line}`);
  }
  const item = (one) => el("li", {}, one.line && place(one.line), el("span", {}, describe(one)));
  const shown = count > all.length ? `, of which the first ${formatNumber(all.length)}` : "";
  return card(plural(count, noun) + shown, el("ul", { class: "findings" }, all.map(item)));
}

function teaching(job, signal, onRetried) {
  const area = el("div", { class: "stack" });
  const mount = () =>
    import("../teach.js")
      .then((teach) => teach.mount(area, job, { signal, onRetried }))
      .catch((error) => fill(area, problem(error)));
  if (job.status === "unmatched") {
    mount();
    return area;
  }
  if (job.status !== "rejected") return null;
  const other = el("details", { class: "other-format" }, el("summary", {}, "Read it with another format"), area);
  other.addEventListener("toggle", mount, { once: true });
  return other;
}

function jobPage(job, line, signal, refresh) {
  const isReadable = job.ended_at && job.sha256 && !job.pruned_at && !job.archive;
  const source = isReadable && sourceView(job, signal);
  // A graph job's file only lists the raw files, whose lines its findings name.
  const goTo = source && !job.settings.graph_source && source.goTo;
  // The form below replaces the error's advice, which is for the command line.
  const isTaught = job.status === "unmatched" && job.size > 0 && isReadable && session.may_write;
  const title = heading(job.file, actions(job, refresh));
  title.firstChild.after(jobBadge(job));
  if (source && line) source.goTo(line);
  else if (source) source.open((goTo && job.errors.find((one) => one.line)?.line) || 1);
  return [
    title,
    el("div", { class: "job-columns" },
      el("div", { class: "stack" },
        attemptNotice(job),
        verdict(job),
        questions(job, refresh),
        stored(job),
        !isTaught && findings(job, "error", job.errors, job.error_count, goTo),
        findings(job, "warning", job.warnings, job.warnings.length, goTo),
        job.unmapped.length > 0 && card("Not in the id map, so not stored", el("p", { class: "findings mono" }, job.unmapped.join(", "))),
        members(job),
        isReadable && session.may_write && teaching(job, signal, refresh),
        job.pruned_at && notice("", `The file was pruned on ${formatTime(job.pruned_at).slice(0, 10)}, so it cannot be shown or retried.`),
        source?.element),
      el("aside", { class: "stack" }, stages(job), about(job))),
  ];
}

export function showJob(main, { rest, query, signal }) {
  const content = el("div", { class: "stack job" });
  let line = Math.max(0, Number.parseInt(query.get("line")) || 0);
  let shown;
  let drawing = new AbortController();

  function show(job) {
    // Drawing again would clear a half-filled form.
    if (JSON.stringify(job) === JSON.stringify(shown)) return;
    // While it is on its way there are no controls to wire up, only progress to move.
    const draw = job.ended_at || shown?.ended_at ? fill : update;
    shown = job;
    drawing.abort();
    drawing = new AbortController();
    draw(content, jobPage(job, line, AbortSignal.any([signal, drawing.signal]), refresh));
    if (job.ended_at) line = 0;
  }

  const load = (wanted) =>
    get(`/jobs/${encodeURIComponent(rest)}`, {}, wanted).catch((error) => {
      // An attempt is removed once it has succeeded or been dismissed.
      if (error.status === 404 && shown?.attempt_of) location.replace(jobRoute(shown.attempt_of));
      throw error;
    });
  const { refresh, trouble } = live({ load, show, pause: (job) => (isBusy(job) ? 400 : 5000), signal });
  fill(main, el("a", { class: "back", href: route("jobs") }, "← All jobs"), trouble, content);
}
