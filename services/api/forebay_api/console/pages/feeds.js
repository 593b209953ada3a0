// How each feed is doing.

import { route } from "../address.js";
import { get } from "../api.js";
import { badge, el, empty, facts, fill, formatDuration, heading, plural } from "../dom.js";
import { age, jobLink } from "../jobs/wording.js";
import { live, update } from "../live.js";

const isTroubled = (feed) => feed.overdue || feed.failing;

function state(feed) {
  if (isTroubled(feed)) return [feed.overdue && badge("overdue", "warn"), feed.failing && badge("failing", "bad")];
  return feed.last_success ? badge("working", "good") : badge("nothing yet");
}

function feedCard(feed) {
  const jobsOf = (names) =>
    names.map((folder, index) => [index > 0 && ", ", el("a", { href: route("jobs", { folder }) }, folder)]);
  const { last_error: error, passed_over: passed } = feed;
  return el("section", { class: "card" },
    el("div", { class: "row" }, el("h2", {}, feed.name), state(feed)),
    facts([
      ["Folders", jobsOf(feed.folders)],
      ["Sources", jobsOf(feed.sources)],
      ["Expected", feed.expect_every_seconds && `every ${formatDuration(feed.expect_every_seconds)}`],
      ["New data", age(feed.last_new_data) ?? "never"],
      ["Last success", age(feed.last_success) ?? "never"],
      ["Last fetch", age(feed.last_attempt)],
      ["Last error", error && [age(error.time), el("div", {}, error.job_id ? jobLink(error.job_id, error.message) : error.message)]],
      ["Passed over", passed.count > 0 && `${plural(passed.count, "file")}: ${passed.names.join(", ")}`],
    ]));
}

export function show(main, { signal }) {
  const area = el("div");
  function showFeeds({ items }) {
    const cards = items.toSorted((a, b) => isTroubled(b) - isTroubled(a)).map(feedCard);
    update(area, cards.length ? el("div", { class: "feeds" }, cards) : empty("No feeds to show"));
  }
  const { trouble } = live({ load: (wanted) => get("/feeds", {}, wanted), show: showFeeds, pause: () => 5000, signal });
  const advice = el("p", { class: "muted" },
    "Each watched folder and remote source is a feed. Give one ", el("code", {}, "expect_every"),
    " in ", el("code", {}, "forebay.toml"), " to be told when it falls silent.");
  fill(main, heading("Feeds"), advice, trouble, area);
}
