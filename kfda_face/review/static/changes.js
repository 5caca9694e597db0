// Saving what the user says, telling them whether it was saved, and undoing it.

import { get, post } from "./api.js";
import { button, fill, h } from "./dom.js";
import { sync } from "./state.js";

const TOAST_MILLISECONDS = 6000;
const SLOW_MILLISECONDS = 600;
const toast = document.getElementById("toast");
const made = []; // This tab's changes. Ctrl+Z must not undo another tab's.
let toastTimer;
let saving = false;

/** Show a message. One about a failure stays until it is dismissed. */
export function tell(text, { action, failed = false } = {}) {
  clearTimeout(toastTimer);
  toast.classList.toggle("failed", failed);
  showToastOnTop();
  const dismiss = failed && button("Dismiss", () => toast.hidePopover());
  fill(toast, h("span", { role: failed ? "alert" : "status" }, text), action, dismiss);
  if (!failed) toastTimer = setTimeout(() => toast.hidePopover(), TOAST_MILLISECONDS);
}

function showToastOnTop() {
  // Outside an open dialog it could be neither clicked nor heard.
  const dialogs = [...document.querySelectorAll("dialog[open]")];
  (dialogs.at(-1) ?? document.body).append(toast);
  toast.showPopover();
}

/** Keep a message in view when the dialog that holds it closes. */
export function rescueToast() {
  if (toast.matches(":popover-open")) showToastOnTop();
  else document.body.append(toast);
}

async function send(path, body) {
  if (saving) return null; // A second click was meant for the faces that are being saved.
  saving = true;
  const slowTimer = setTimeout(() => tell("Saving…"), SLOW_MILLISECONDS);
  try {
    const change = await post(path, body);
    await sync();
    return change;
  } catch (error) {
    tell(`Not saved. ${error.message}`, { failed: true });
    return null;
  } finally {
    clearTimeout(slowTimer);
    saving = false;
  }
}

/** Make a change, and say whether it was saved. */
export async function save(path, body) {
  const change = await send(path, body);
  if (!change) return false;
  made.push(change.id);
  tell(change.summary, { action: change.undoable && button("Undo", () => undo(change.id)) });
  return true;
}

/** Save answers as one change. Each is { kind: "is" | "not" | "ignore", faces, name }. */
export function answer(...answers) {
  const given = answers.filter((one) => one.faces.length);
  const byId = (one) => ({ ...one, faces: one.faces.map((face) => face.id) });
  return given.length > 0 && save("answers", { answers: given.map(byId) });
}

export function takeBack(faces) {
  return faces.length > 0 && save("take-back", { faces: faces.map((face) => face.id) });
}

export async function undo(id) {
  const change = await send("undo", { change: id });
  if (!change) return;
  tell(`Undone: ${change.summary}`);
  document.dispatchEvent(new CustomEvent("undone", { detail: change }));
}

export async function undoLast() {
  const standing = (await get("changes")).filter((change) => change.undoable && !change.undone);
  const last = standing.find((change) => made.includes(change.id));
  if (last) await undo(last.id);
  else tell("There is nothing to undo in this tab.");
}
