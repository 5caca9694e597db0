// The dialogs that any screen can open.

import { get, post } from "../api.js";
import { undo } from "../changes.js";
import { button, countOf, fill, h } from "../dom.js";
import { events, state, sync } from "../state.js";
import { openDialog } from "./dialog.js";

const KEYS = {
  Anywhere: [
    ["1 2 3 4", "New faces, Questions, People, Photos"],
    ["Ctrl+Z", "Undo"],
    ["H", "History"],
    ["Esc", "Leave a field, or close"],
  ],
  "New faces": [
    ["Enter", "Give the typed name; Tab completes it"],
    ["← →", "Go back, or skip the group"],
    ["Del", "Ignore the group"],
  ],
  "Questions and selected faces": [
    ["Y N", "Yes, or no"],
    ["E", "Somebody else"],
    ["I", "Ignore: nobody to name"],
    ["S", "Skip"],
    ["T", "Take an answer back"],
  ],
  "Among faces": [
    ["↓", "Go to the faces; then arrows move"],
    ["Space", "Tick or untick; with Shift, a range"],
    ["P", "Show the whole photo"],
  ],
  "In a photo": [
    ["← →", "Previous or next photo"],
    ["B", "Add a box; arrows move it, and resize it with Shift"],
  ],
};

export function showHelp() {
  const row = ([keys, meaning]) => [
    h("dt", {}, keys.split(" ").map((key) => h("kbd", {}, key))),
    h("dd", {}, meaning),
  ];
  const sections = Object.entries(KEYS).map(([title, rows]) =>
    h("section", {}, h("h3", {}, title), h("dl.keys", {}, rows.flatMap(row))),
  );
  openDialog("Keys", ...sections);
}

/** Call `draw` now, and on each such event until the dialog closes. */
function keepDrawn(dialog, eventName, draw) {
  events.addEventListener(eventName, draw);
  dialog.addEventListener("close", () => events.removeEventListener(eventName, draw));
  draw();
}

export function showHistory() {
  const list = h("ul.lines");
  const note = "To take back an answer from an earlier run, select the face and choose Take back.";
  const dialog = openDialog("History", list, h("p.note", {}, note));
  const line = (change) => {
    const undoButton = button("Undo", () => undo(change.id));
    undoButton.ariaLabel = `Undo: ${change.summary}`;
    const end = change.undone ? h("span.note", {}, "Undone") : change.undoable && undoButton;
    return h("li", {}, h(change.undone ? "s" : "span", {}, change.summary), end);
  };
  keepDrawn(dialog, "change", async () => {
    const changes = await get("changes");
    fill(list, changes.length ? changes.map(line) : h("li", {}, "Nothing has been changed yet."));
  });
}

function fileList(files) {
  const line = ({ file, reason }) => h("li.file", {}, h("strong", {}, file), h("span.note", {}, reason));
  return h("ul.lines", {}, files.map(line));
}

export async function showSkipped() {
  const notes = state.status.notes.map((note) => h("p", {}, note));
  openDialog("Files that were left out", ...notes, fileList(await get("skipped")));
}

export function showSidecars() {
  const start = button("Write sidecars", () => post("sidecars").then(sync), { kind: "primary" });
  const outcome = h("p", { role: "status" });
  const failures = h("div");
  const text =
    "Writes the names to an .xmp file beside each photo, for digiKam, Immich and other " +
    "libraries to read. The photos themselves are never changed.";
  const dialog = openDialog("Sidecars", h("p", {}, text), outcome, failures, h("div.row.end", {}, start));
  start.focus();
  keepDrawn(dialog, "status", async () => {
    const { job } = await get("sidecars");
    start.disabled = Boolean(job?.running) || state.people.length === 0;
    const summary = state.people.length ? summaryOf(job) : "Name somebody first.";
    if (outcome.textContent === summary) return;
    outcome.textContent = summary;
    fill(failures, job && fileList(job.failures));
  });
}

function summaryOf(job) {
  if (!job) return "";
  if (job.running) return `Writing: ${job.done.toLocaleString()} of ${countOf(job.total, "file")}.`;
  if (job.problem) return `Stopped. ${job.problem}`;
  const failed = job.failures.length > 0 ? ["These could not be written:"] : [];
  return [...job.notes, ...failed].join(" ");
}
