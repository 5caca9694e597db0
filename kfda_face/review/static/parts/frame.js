// What surrounds every screen: counts, tools, the scan's progress, and problems.

import { button, countOf, fill, h, iconButton } from "../dom.js";
import { events, state } from "../state.js";
import { showHelp, showHistory, showSidecars, showSkipped } from "./panels.js";

const root = document.documentElement;

export function startFrame() {
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  fill(
    document.getElementById("tools"),
    iconButton("history", "History and undo", showHistory),
    iconButton("sidecars", "Write sidecars", showSidecars),
    iconButton("theme", "Switch between light and dark", switchTheme),
    iconButton("help", "Keys", showHelp),
  );
  startBanners();
  events.addEventListener("change", showCounts);
}

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme;
}

function showCounts() {
  document.title = `${state.status.album} · kfda review`;
  document.getElementById("album").textContent = state.status.album;
  for (const kind of ["groups", "questions", "people"]) {
    const count = state.status.counts[kind];
    document.getElementById(`count-${kind}`).textContent = count > 99 ? "99+" : count || "";
  }
}

function startBanners() {
  const problem = h("p.banner.problem", { role: "alert", hidden: true });
  const bar = h("progress", { "aria-label": "Scan" });
  const progress = h("span");
  const scan = h("p.scan", { hidden: true }, bar, progress);
  fill(document.getElementById("banners"), problem, scan);

  events.addEventListener("status", () => {
    const text = state.offline ?? state.status.problem ?? "";
    if (problem.textContent !== text) problem.textContent = text;
    problem.hidden = !text;
    const work = !state.offline && workUnderWay(state.status);
    scan.hidden = !work;
    if (!work) return;
    const { verb, done, total } = work;
    progress.textContent = total
      ? `${verb}: ${done.toLocaleString()} of ${countOf(total, "file")}`
      : "Looking for photos";
    if (total) bar.value = done / total;
  });
}

function workUnderWay({ scan, counts, working }) {
  if (scan.running) return { verb: "Scanning", ...scan };
  const isBehind = working && counts.photos < counts.scanned;
  return isBehind && { verb: "Recognising", done: counts.photos, total: counts.scanned };
}

/** A button that lists the files that could not be read, if there are any. */
export function skippedButton() {
  const { skipped, notes } = state.status;
  const label = skipped ? `${countOf(skipped, "file")} could not be read` : "Some files were left out";
  return (skipped > 0 || notes.length > 0) && button(label, showSkipped, { kind: "quiet" });
}
