// Modal dialogs.

import { rescueToast } from "../changes.js";
import { button, h, iconButton } from "../dom.js";
import { nameField } from "./name-field.js";

/** Show an element that is a <dialog>, and remove it once it closes. */
export function showModal(dialog) {
  dialog.addEventListener("close", () => {
    rescueToast();
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function openDialog(title, ...content) {
  const close = iconButton("close", "Close", () => dialog.close());
  const heading = h("header", {}, h("h2", {}, title), close);
  const dialog = h("dialog.panel", { "aria-label": title, closedby: "any" }, heading, ...content);
  return showModal(dialog);
}

/** Ask for a name. The dialog stays until `onname` has saved it. */
export function askName(title, onname, { note, action = "Name" } = {}) {
  const field = nameField(title, action, async (name, typed) => {
    if (await onname(name, typed)) dialog.close();
  });
  const dialog = openDialog(title, note && h("p.note", {}, note), field.element);
  dialog.classList.add("asking");
  field.focus();
}

export function confirmFirst(title, text, action, onconfirm) {
  const cancel = button("Cancel", () => dialog.close());
  const confirm = button(action, async () => (await onconfirm()) && dialog.close(), { kind: "danger" });
  const dialog = openDialog(title, h("p", {}, text), h("div.row.end", {}, cancel, confirm));
  cancel.focus();
}
