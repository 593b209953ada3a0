// The live list of jobs.

import { remember, route } from "../address.js";
import { get } from "../api.js";
import { el, empty, fill, heading, notice, table } from "../dom.js";
import { live, update } from "../live.js";
import { session } from "../session.js";
import { retryAll } from "./actions.js";
import { filterBar, filterOf } from "./filters.js";
import { uploader } from "./upload.js";
import { age, isBusy, jobBadge, jobLink, progressOf } from "./wording.js";

const COLUMNS = [
  { title: "File", class: "file" },
  { title: "Status", class: "status" },
  { title: "Result", class: "result" },
  { title: "Folder", class: "wide muted" },
  { title: "Received", class: "received muted number" },
];
const NAMED_FEEDS = 5;

const row = (job) => [
  jobLink(job.id, job.file),
  jobBadge(job),
  el("span", {}, job.ended_at ? job.summary : progressOf(job)),
  job.folder,
  age(job.received_at),
];

function nothing(overview) {
  if (overview.total) return empty("No job matches", el("a", { href: route("jobs") }, "Show all jobs"));
  const inbox = overview.inbox ? el("code", {}, overview.inbox) : "a watched folder";
  const how = session.may_write ? "Upload a file here, or put it in " : "Put a file in ";
  return empty("No files yet", how, inbox, ". What becomes of it shows up on this page.");
}

function pager(query, next) {
  const link = (cursor, text) =>
    el("a", { class: "button", href: route("jobs", { ...Object.fromEntries(query), cursor }) }, text);
  const links = [query.has("cursor") && link(null, "First page"), next && link(next, "Next page")];
  return links.some(Boolean) && el("nav", { class: "row choices", "aria-label": "More jobs" }, links);
}

function feedNotice(signal) {
  const area = el("div", { class: "stack" });
  function show({ items }) {
    const troubled = items.filter((feed) => feed.overdue || feed.failing);
    const said = troubled.slice(0, NAMED_FEEDS).map((feed) => `${feed.name} is ${feed.overdue ? "overdue" : "failing"}`);
    const link = el("a", { href: route("feeds") }, "See the feeds");
    const more = troubled.length > NAMED_FEEDS && ", and more";
    update(area, troubled.length > 0 && notice("warn", "Feed ", said.join(", "), more, ". ", link));
  }
  live({ load: (wanted) => get("/feeds", {}, wanted), show, pause: () => 10_000, signal });
  return area;
}

export async function showList(main, { query, signal }) {
  const first = await get("/jobs/summary", {}, signal);
  const results = el("div", { class: "stack job-list" });
  const outcome = el("div", { class: "stack", "aria-live": "polite" });
  const filters = filterBar(query, first, () => {
    remember(query);
    refresh();
  });
  const retry = el("button", { class: "writes", hidden: true }, "Retry all these…");
  retry.onclick = () =>
    retryAll(filterOf(query), (said) => {
      fill(outcome, said);
      refresh();
    });

  function load(wanted) {
    const params = { ...filterOf(query), cursor: query.get("cursor"), attention_first: true };
    return Promise.all([get("/jobs", params, wanted), get("/jobs/summary", {}, wanted)]);
  }

  function show([{ items, next }, overview]) {
    filters.showCounts(overview);
    filters.element.hidden = !overview.total;
    retry.hidden = !items.length || !Object.keys(filterOf(query)).length;
    update(results,
      query.has("parent") && notice("", "Members of ", jobLink(query.get("parent"), "an archive")),
      items.length ? table(COLUMNS, items.map(row)) : nothing(overview),
      pager(query, next));
  }

  const pause = ([{ items }]) => (items.some(isBusy) ? 700 : 3000);
  const { refresh, trouble } = live({ load, show, pause, signal });
  fill(main,
    heading("Jobs", retry),
    trouble,
    feedNotice(signal),
    session.may_write && uploader(first, signal, refresh),
    outcome,
    filters.element,
    results);
}
