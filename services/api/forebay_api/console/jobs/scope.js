// Says that a data page shows only one job's rows, and leads to that job and to all rows.

import { get } from "../api.js";
import { el, notice } from "../dom.js";
import { jobLink } from "./wording.js";

export async function scopeNotice(id, allRoute, signal) {
  if (!id) return null;
  const { file } = await get(`/jobs/${encodeURIComponent(id)}`, {}, signal);
  return notice("", "Only what ", jobLink(id, file), " stored. ", el("a", { href: allRoute }, "Show all"));
}
