// Says that a data page shows only one job's rows, and leads to that job and to all rows.

import { get } from "../api.js";
import { el, notice } from "../dom.js";
import { jobLink } from "./wording.js";

/** `remark(job)` may add to it. */
export async function scopeNotice(id, allRoute, signal, remark) {
  if (!id) return null;
  const job = await get(`/jobs/${encodeURIComponent(id)}`, {}, signal);
  return notice("", "Only what ", jobLink(id, job.file), " stored. ", el("a", { href: allRoute }, "Show all"), remark?.(job));
}
