// Loaded tables, the kinds of row that have no picture, and graphs, as pages of rows.

import { jobRoute, remember, route } from "../address.js";
import { get } from "../api.js";
import { el, empty, fill, formatNumber, heading, plural, problem, table } from "../dom.js";
import { scopeNotice } from "../jobs/scope.js";

const GROUPS = { table: "Loaded tables", kind: "From track files", graph: "Graphs" };
const NUMERIC = /^(SMALLINT|INTEGER|BIGINT|DOUBLE|NUMERIC)/;
const NAMED_COLUMNS = 6;

const link = (href, ...text) => el("a", { href }, text);
const titleOf = ({ domain, name }) => (domain ? `${domain}.${name}` : name);

export async function show(main, { rest, query, signal }) {
  const job = query.get("job");
  const ofJob = await scopeNotice(job, route(rest ? `tables/${rest}` : "tables"), signal);
  await (rest ? showRows : showList)(main, { rest, query, signal, job, ofJob });
}

async function showList(main, context) {
  const { job, ofJob, signal } = context;
  const { items } = await get("/tables", { job }, signal);
  if (job && items.length === 1) return showRows(main, { ...context, rest: encodeURIComponent(items[0].id) });
  if (!items.length) {
    const advice = ["Tables appear here once they are loaded, by ", el("code", {}, "forebay load"), " or from a folder that has a domain. So do comments, contacts, activations and graphs."];
    return fill(main, heading("Tables"), ofJob, empty("No tables yet", advice));
  }
  function row(one) {
    const names = one.columns.map(({ name }) => name);
    const more = names.length > NAMED_COLUMNS && ` and ${names.length - NAMED_COLUMNS} more`;
    const columns = el("span", { class: "muted" }, names.slice(0, NAMED_COLUMNS).join(", "), more);
    return [link(route(`tables/${encodeURIComponent(one.id)}`, { job }), titleOf(one)), columns, formatNumber(one.row_count)];
  }
  function group([name, title], text) {
    const found = items.filter((one) => one.group === name && titleOf(one).toLowerCase().includes(text));
    const columns = ["Name", { title: "Columns", class: "wide" }, { title: name === "kind" ? "" : "Rows", class: "number" }];
    return found.length ? [el("h2", {}, title), table(columns, found.map(row))] : null;
  }
  const list = el("div", { class: "stack tables-list" });
  function display(text) {
    const groups = Object.entries(GROUPS).map((one) => group(one, text.trim().toLowerCase()));
    fill(list, groups.some(Boolean) ? groups : empty("Nothing has such a name", "Try fewer letters."));
  }
  display("");
  const finder = el("input", { type: "search", placeholder: "Find a table", "aria-label": "Find a table", oninput: () => display(finder.value) });
  fill(main, heading("Tables", finder), ofJob, list);
}

function rowsOf({ table: { columns }, items }) {
  const head = columns.map(({ name, type }) => ({
    title: [name, el("small", {}, type.toLowerCase())],
    class: NUMERIC.test(type) ? "number" : null,
  }));
  const cell = (text, isCut) => (text === null ? el("i", { class: "muted" }, "null") : el("div", {}, text, isCut && "…"));
  const rows = items.map(({ job_id, line, cells, cut }) => [
    job_id && link(jobRoute(job_id, line), line ?? "job"),
    ...cells.map((text, at) => cell(text, cut.includes(at))),
  ]);
  const node = table([{ title: ["Line", el("small", {}, "in its file")], class: "number" }, ...head], rows);
  node.tabIndex = 0;
  // The end of selecting some text is no wish to leave.
  node.onclick = ({ target }) => target.closest("a") || String(getSelection()) || target.closest("tr")?.querySelector("a")?.click();
  return node;
}

async function showRows(main, { rest, query, signal, job, ofJob }) {
  const read = (place) => get(`/tables/${rest}/rows`, { job, ...place }, signal);
  let page = await read(Object.fromEntries(["after", "before", "at"].map((key) => [key, query.get(key)])));
  const { group, name, sql_name, row_count, columns } = page.table;
  const rows = el("div", { class: "stack tables-rows" });
  const button = (text, place) => el("button", { onclick: () => go(place()) }, text);
  const back = [button("First", () => ({})), button("Previous", () => ({ before: page.previous }))];
  const on = [button("Next", () => ({ after: page.next })), button("Last", () => ({ at: 1 }))];

  function display() {
    for (const one of back) one.disabled = !page.previous;
    for (const one of on) one.disabled = !page.next;
    const scrolled = rows.firstChild?.scrollLeft ?? 0;
    fill(rows, page.items.length ? rowsOf(page) : empty("No rows here", link(route("tables"), "Choose another table")));
    rows.firstChild.scrollLeft = scrolled;
  }

  async function go(place) {
    try {
      page = await read(place);
      remember({ job, ...place });
      display();
    } catch (error) {
      rows.prepend(problem(error));
    }
  }

  const size = [row_count !== null && plural(row_count, "row"), plural(columns.length, "column")].filter(Boolean).join(", ");
  const exporting = route("export", { [group]: group === "table" ? sql_name : name, job });
  display();
  fill(
    main,
    heading(titleOf(page.table), el("a", { class: "button", href: route("tables") }, "All tables"), el("a", { class: "button", href: exporting }, "Export")),
    ofJob,
    el("div", { class: "heading" }, el("span", { class: "muted" }, `${size}. A row opens its source line.`), el("nav", { class: "row", "aria-label": "Pages" }, back, on)),
    rows,
  );
}
