// Chooses what to export, and gives it as a download and as a command.

import { remember, route } from "../address.js";
import { get, url } from "../api.js";
import { card, el, field, fill, heading, notice, problem, select } from "../dom.js";

const FILTERS = {
  since: ["From (UTC)", "2024-05-01"],
  until: ["Before (UTC)", "2024-05-01T12:00"],
  platform: ["Platform", "All"],
  location: ["Location", "All"],
  variable: ["Variable", "All"],
  job: ["Job id", "All"],
};
const GLOSSES = { states: " (track positions)", readings: " (series)" };

const quoted = (word) => (/^[\w.:+/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const label = ({ parameter, name }) =>
  parameter === "kind" ? name[0].toUpperCase() + name.slice(1) + (GLOSSES[name] ?? "") : `The ${parameter} ${name}`;

/** A table may also be linked to by its name in SQLite. */
const isAsked = (query, { parameter, name }) =>
  [name, name.replace(".", "_")].includes(query.get(parameter)?.replaceAll('"', ""));

/** What the filters are for, or else what was stored last. */
function likeliest(items, query, latest) {
  const kindFor = (kind, ...filters) => filters.some((name) => query.has(name)) && kind;
  const kind = kindFor("readings", "location", "variable") || kindFor("states", "platform", "job");
  return items.find(({ name }) => (kind ? name === kind : latest?.counts[name])) ?? items[0];
}

function filterFields(query, name) {
  const [title, placeholder] = FILTERS[name];
  const values = query.has(name) ? query.getAll(name) : [""];
  return values.map((value) => field(title, el("input", { name, value, placeholder })));
}

export async function show(main, { query, signal }) {
  const [{ items, formats }, { items: [latest] }] = await Promise.all([
    get("/export/choices", {}, signal),
    get("/jobs", { status: "committed", limit: 1 }, signal),
  ]);
  const asked = items.find((one) => isAsked(query, one)) ?? likeliest(items, query, latest);
  const options = items.map((one, index) => [index, label(one)]);
  const what = select({ onchange: rebuild }, options, items.indexOf(asked));
  const format = el("select", { name: "format" });
  const fields = Object.fromEntries(Object.keys(FILTERS).map((name) => [name, filterFields(query, name)]));
  const filters = el("div", { class: "toolbar" });
  const command = el("code", { class: "export-command" });
  const outcome = el("div", { class: "outcome" });
  const form = el(
    "form",
    { class: "stack", oninput: describe, onsubmit: download },
    el("div", { class: "toolbar" }, field("What", what), field("Format", format)),
    filters,
    el("div", { class: "row" }, el("button", { class: "primary" }, "Download")),
    outcome,
  );

  function parameters() {
    const { parameter, name } = items[what.value];
    return new URLSearchParams([[parameter, name], ...[...new FormData(form)].filter(([, value]) => value)]);
  }

  function rebuild() {
    const item = items[what.value];
    const chosen = format.value || query.get("format");
    const option = (value) => el("option", { value, selected: value === chosen }, formats[value].title);
    fill(format, item.formats.map(option));
    fill(filters, item.filters.map((name) => fields[name]));
    describe();
  }

  function describe() {
    const words = [...parameters()].map(([name, value]) => `--${name} ${quoted(value)}`);
    const file = items[what.value].name + formats[format.value].suffix;
    fill(command, `forebay export ${words.join(" ")} --output ${quoted(file)}`);
    fill(outcome);
    remember(parameters());
  }

  async function download(event) {
    event.preventDefault();
    try {
      // A browser would show a refusal only as a failed download.
      await get("/export/check", parameters(), signal);
      el("a", { href: url("/export", parameters()), download: true }).click();
    } catch (error) {
      fill(outcome, problem(error));
    }
  }

  const nothing = !latest && notice("", "No file is stored yet. ", el("a", { href: route("jobs") }, "Upload one"), " to have rows to export.");
  fill(main, heading("Export"), nothing, card(null, form), card("The same by command", command));
  rebuild();
}
