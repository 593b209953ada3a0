// The controls that narrow the job list. Their state is the address's query.

import { el, field, formatNumber, select } from "../dom.js";
import { NEEDS_ATTENTION, ON_ITS_WAY, STATUSES } from "./wording.js";

const DAY_MS = 86_400_000;
const TYPING_MS = 250;
const GROUPS = [
  ["All", []],
  ["Needs attention", NEEDS_ATTENTION],
  ["On its way", ON_ITS_WAY],
  ["Stored", ["committed"]],
];

/** The API's filter for a query. */
export function filterOf(query) {
  const day = (key, later) => {
    const time = Date.parse(query.get(key)) + later * DAY_MS;
    return Number.isNaN(time) ? null : new Date(time).toISOString();
  };
  const filter = {
    status: query.get("status")?.split(","),
    attention: query.get("status") === NEEDS_ATTENTION.join(),
    search: query.get("search"),
    folder: query.get("folder"),
    parent: query.get("parent"),
    since: day("from", 0),
    until: day("to", 1),
  };
  return Object.fromEntries(Object.entries(filter).filter(([, value]) => value));
}

/** Changes `query` in place, then calls `onChange`. */
export function filterBar(query, overview, onChange) {
  function set(key, value) {
    query.delete("cursor");
    if (value) query.set(key, value);
    else query.delete(key);
    markStatus();
    onChange();
  }

  function markStatus() {
    const chosen = query.get("status") ?? "";
    for (const group of groups) group.ariaPressed = group.value === chosen;
    status.value = STATUSES.includes(chosen) ? chosen : "";
  }

  function showCounts({ statuses, attention }) {
    for (const [index, [, members]] of GROUPS.entries()) {
      const counts = (members.length ? members : STATUSES).map((one) => statuses[one] ?? 0);
      const count = members === NEEDS_ATTENTION ? attention : counts.reduce((sum, one) => sum + one);
      groups[index].lastChild.textContent = formatNumber(count);
    }
  }

  let typing;
  const bound = (key) => ({ value: query.get(key), onchange: (event) => set(key, event.target.value) });
  const groups = GROUPS.map(([name, members]) =>
    el("button", { value: members.join(), onclick: () => set("status", members.join()) }, name, " ", el("small")));
  const status = select(bound("status"), [["", "Any"], ...STATUSES]);
  const folders = [["", "Any"], ...overview.folders.map((one) => one.name)];
  const search = el("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search by file name or job id",
    value: query.get("search"),
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => search.isConnected && set("search", search.value.trim()), TYPING_MS);
    },
  });
  const more = el("div", { class: "toolbar", hidden: !["folder", "from", "to"].some((key) => query.has(key)) },
    field("Status", status),
    field("Folder", select(bound("folder"), folders, query.get("folder"))),
    field("Received from", el("input", { type: "date", ...bound("from") })),
    field("Received to", el("input", { type: "date", ...bound("to") })));
  markStatus();
  more.hidden &&= groups.some((group) => group.ariaPressed === "true");
  const toggle = el("button", {
    "aria-expanded": String(!more.hidden),
    onclick() {
      more.hidden = !more.hidden;
      toggle.ariaExpanded = !more.hidden;
    },
  }, "Filters");
  const element = el("div", { class: "stack" },
    el("div", { class: "job-filters" },
      el("div", { class: "job-groups" }, groups),
      el("div", { class: "job-search" }, search, toggle)),
    more);
  return { element, showCounts };
}
