// The console's addresses: #/NAME/REST?query

import { queryString } from "./api.js";

export const route = (path, params) => `#/${path}${queryString(params)}`;

export const jobRoute = (id, line) => route(`jobs/${id}`, { line });

export function here() {
  const [, name, rest, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/);
  return { name: name || "jobs", rest, query: new URLSearchParams(query) };
}

/** Puts the page's state in the address, without showing the page again. */
export function remember(params) {
  history.replaceState(null, "", (location.hash.split("?")[0] || "#/jobs") + queryString(params));
}
