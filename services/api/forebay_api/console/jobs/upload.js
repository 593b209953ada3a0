// Uploads dropped or chosen files, each with its companions.

import { post, upload } from "../api.js";
import { el, fill, formatSize, notice, plural, problem, select } from "../dom.js";
import { jobLink } from "./wording.js";

const LINKED_JOBS = 5;

// It outlives the page, as uploads do, so that a later refusal is still seen.
const results = el("div", { class: "stack", "aria-live": "polite" });
const clearEnded = () => results.querySelectorAll(".ended").forEach((one) => one.remove());

addEventListener("beforeunload", (event) => results.querySelector("progress") && event.preventDefault());

export function formOf(files) {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return form;
}

/** Shows progress in `area`, and then what was taken and what was refused. */
async function uploadAll(files, refusals, { area, folder, maxBytes, onSent }) {
  const byName = new Map();
  for (const file of files) {
    if (byName.has(file.name)) refusals.push(`Two files are named ${file.name}. Upload the second by itself.`);
    else byName.set(file.name, file);
  }
  const { groups } = await post("/files/groups", { names: [...byName.keys()] });
  const jobs = [];
  for (const [index, names] of groups.entries()) {
    const bar = el("progress", { value: 0, "aria-label": "Sent" });
    const place = groups.length > 1 && ` (${index + 1} of ${groups.length})`;
    fill(area, notice("busy", bar, ` Uploading ${names[0]}`, place));
    const group = names.map((name) => byName.get(name));
    const form = formOf(group);
    if (folder) form.append("folder", folder);
    try {
      // Checked here too, since a browser reads no refusal until it has sent everything.
      if (group.some((file) => file.size > maxBytes)) {
        throw new Error(`It is larger than the limit of ${formatSize(maxBytes)}.`);
      }
      jobs.push(await upload("/files", form, (share) => (bar.value = share || 0)));
      onSent();
    } catch (error) {
      refusals.push(`${names[0]} was not uploaded. ${error.message}`);
    }
  }
  fill(area, jobs.length > 0 && taken(jobs), refusals.map(problem));
}

function taken(jobs) {
  const links = jobs.slice(0, LINKED_JOBS).map((job, index) => [index > 0 && ", ", jobLink(job.id, job.file)]);
  const others = jobs.length - links.length;
  return notice("good", "Uploaded ", links, others > 0 && ` and ${plural(others, "other")}`);
}

function takeDrops(zone, signal, onDrop) {
  const listen = (type, isOver, then) =>
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", isOver);
      then?.(event.dataTransfer);
    }, { signal });
  listen("dragover", true);
  listen("dragleave", false);
  listen("drop", false, ({ items, files }) => {
    const folders = [...items].map((item) => item.webkitGetAsEntry()).filter((entry) => entry?.isDirectory);
    const names = folders.map((entry) => entry.name);
    onDrop(
      [...files].filter((file) => !names.includes(file.name)),
      names.map((name) => `${name} is a folder. Drop its files, or a zip of it.`),
    );
  });
}

/** Takes files dropped anywhere on the page. */
export function uploader(overview, signal, onSent) {
  const names = overview.folders.filter((one) => one.accepts_uploads).map((one) => one.name);
  const folder = select({ title: "The files get this folder's settings" }, [...names, ["", "None"]], "inbox");
  signal.addEventListener("abort", clearEnded);

  async function start(files, refusals = []) {
    clearEnded();
    const area = results.appendChild(el("div", { class: "stack" }));
    const how = { area, folder: folder.value, maxBytes: overview.max_file_bytes, onSent };
    await uploadAll(files, refusals, how).catch((error) => fill(area, problem(error)));
    area.classList.add("ended");
  }

  const picker = el("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange() {
      start([...picker.files]);
      picker.value = "";
    },
  });
  const zone = el("div", { class: "drop-zone" },
    el("button", { class: "primary", onclick: () => picker.click() }, "Upload files"),
    el("span", { class: "muted wide" }, "or drop them anywhere on this page"),
    el("label", { class: "check muted" }, "Folder", folder),
    picker);
  takeDrops(zone, signal, start);
  return [zone, results];
}
