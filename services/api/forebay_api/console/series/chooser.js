// A searchable list of series beside the one that is shown. The series and grids pages share it.

import { remember, here, route } from "../address.js";
import { get } from "../api.js";
import { el, empty, fill, formatTime, heading, problem, useStyle } from "../dom.js";
import { scopeNotice } from "../jobs/scope.js";

const TYPING_MS = 200;

export const titleOf = ({ variable, location }) => (location ? `${variable} at ${location}` : variable);

export const detailsOf = ({ qualifiers, member, forecast_time }) =>
  [qualifiers, member && `member ${member}`, forecast_time && `forecast of ${formatTime(forecast_time)}`]
    .filter(Boolean)
    .join(" · ");

/** Changes some of the address's query, and keeps the rest. */
export const note = (params) => remember({ ...Object.fromEntries(here().query), ...params });

export const nothing = ({ name, kind, purpose, example }, job) =>
  job
    ? empty(`This job has no ${kind}`, "It stored none, or they have since been taken out.")
    : empty(`No ${name} yet`, `${purpose} `, el("a", { href: route("jobs") }, "Upload a file"), ` ${example}`);

/**
 * `page` has a `name`, `title` and `kind`, a `purpose` and `example` for when there is no series, and
 * `view(container, series, {query, signal})`. The address is #/NAME?id=SERIES.
 */
export async function choose(main, page, { query, signal }) {
  const { kind } = page;
  const job = query.get("job");
  const [first, scope] = await Promise.all([
    get("/series", { kind, job }, signal),
    scopeNotice(job, route(page.name), signal),
    useStyle("series/chooser.css"),
  ]);
  fill(main, heading(page.title), scope);
  if (!first.items.length) return main.append(nothing(page, job));

  const search = el("input", { type: "search", placeholder: "Search", "aria-label": "Search by name", maxlength: 200 });
  const list = el("div", { class: "chooser-list" });
  const shown = el("div", { class: "stack" });
  let [searching, viewing, chosenId] = [new AbortController(), new AbortController(), null];

  function entry(series) {
    const days = new Set([series.first_time, series.last_time].map((time) => time.slice(0, 10)));
    function onclick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      history.pushState(null, "", event.currentTarget.href);
      view(series);
      shown.scrollIntoView({ block: "nearest" });
    }
    return el(
      "a",
      { href: route(page.name, { job, id: series.id }), "data-id": series.id, onclick },
      el("strong", {}, titleOf(series)),
      el("small", {}, [series.unit, detailsOf(series), [...days].join(" to ")].filter(Boolean).join(" · ")),
    );
  }

  function markChosen() {
    for (const link of list.querySelectorAll("a")) link.ariaCurrent = +link.dataset.id === chosenId || null;
  }

  function add({ items, next }) {
    const more = next && el("button", { onclick: () => (more.remove(), load(next)) }, "Show more");
    list.append(...items.map(entry), more || "");
    if (!list.children.length) fill(list, el("p", { class: "muted" }, "No name has all those words."));
    markChosen();
  }

  async function load(cursor) {
    searching.abort();
    searching = new AbortController();
    try {
      const wanted = { kind, job, cursor, search: search.value };
      const found = await get("/series", wanted, AbortSignal.any([signal, searching.signal]));
      if (!cursor) fill(list);
      add(found);
    } catch (error) {
      list.append(problem(error));
    }
  }

  /** `series` may be a promise. */
  async function view(series) {
    viewing.abort();
    viewing = new AbortController();
    const options = { query: here().query, signal: AbortSignal.any([signal, viewing.signal]) };
    const container = el("section", { class: "card" });
    fill(shown, container);
    try {
      const found = await series;
      chosenId = found.id;
      markChosen();
      await page.view(container, found, options);
    } catch (error) {
      fill(container, problem(error));
    }
  }

  let typing;
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(load, TYPING_MS);
  });
  add(first);
  main.append(el("div", { class: "chooser" }, el("nav", { "aria-label": page.title }, search, list), shown));
  const id = query.get("id");
  await view(id ? get(`/series/${encodeURIComponent(id)}`, { kind }, signal) : first.items[0]);
}
