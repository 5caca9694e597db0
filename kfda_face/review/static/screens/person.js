// One person: all their faces, to confirm, move or reject, and their name.

import { get } from "../api.js";
import { save } from "../changes.js";
import { button, choice, countOf, dayOf, emptyState, fill, h, link, nameOf } from "../dom.js";
import { askName, confirmFirst } from "../parts/dialog.js";
import { selectableFaces } from "../parts/selection.js";
import { state } from "../state.js";
import { addressOf } from "./people.js";

const ORDERS = { unsure: "Least sure first", date: "By date" };

export function person(query) {
  const name = query.get("name") ?? "";
  const count = h("p.note");
  const faces = selectableFaces(`Faces of ${name}`, { owner: name, caption });
  let order = "unsure";

  const orders = choice("Order", ORDERS, order, (value) => {
    order = value;
    faces.grid.update([]);
    refresh();
  });
  const controls = h(
    "div.row",
    {},
    orders,
    link("Photos", `#photos?${new URLSearchParams({ name })}`),
    button("Rename or merge…", rename),
    button("Forget…", forget),
  );
  const bar = h("div.bar", {}, h("div.heading", {}, h("h1", {}, nameOf(name)), count), controls);
  const content = h("div", {}, bar, faces.element);
  const gone = emptyState("Nobody has this name now", "They were renamed or forgotten.", link("People", "#people"));
  const element = h("div");

  function caption(face) {
    const unconfirmed = face.settled ? "" : "Recognised";
    return order === "date" ? dayOf(face.taken) || "No date" : unconfirmed;
  }

  async function refresh() {
    const shown = state.people.some((one) => one.name === name) ? content : gone;
    if (element.firstChild !== shown) fill(element, shown);
    if (shown === gone) return;
    const found = await get("people/faces", { name, order });
    const confirmed = found.filter((face) => face.settled).length;
    faces.grid.update(found);
    count.textContent = found.length
      ? `${countOf(found.length, "face")} · ${confirmed.toLocaleString()} confirmed by you`
      : "No face in this album has the name.";
  }

  function rename() {
    const note = "Give somebody else's name to merge the two.";
    const onname = (existing, typed) => {
      const to = existing === name ? typed : existing; // Only the capitals may be changing.
      if (to === name) return true;
      if (!state.people.some((other) => other.name === to)) return renameTo(to);
      const text = `All the faces of ${name} will be named ${to}. This cannot be undone.`;
      confirmFirst(`Merge ${name} into ${to}?`, text, "Merge", () => renameTo(to));
      return true;
    };
    askName(`Rename ${name}`, onname, { note, action: "Rename" });
  }

  async function renameTo(to) {
    const saved = await save("rename", { name, to });
    if (saved) location.replace(addressOf(to.normalize("NFC")));
    return saved;
  }

  function forget() {
    const text =
      "The model loses this name, its faces and every answer about it, for good. " +
      "Your photos are not changed, and sidecars that were written keep the name.";
    confirmFirst(`Forget ${name}?`, text, "Forget", async () => {
      const saved = await save("forget", { name });
      if (saved) location.replace("#people");
      return saved;
    });
  }

  return { element, refresh, keys: faces.keys };
}
