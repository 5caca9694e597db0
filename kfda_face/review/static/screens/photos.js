// Photos: search by people and by date. The search is kept in the address.

import { get } from "../api.js";
import { button, choice, countOf, dayOf, emptyState, fill, h, link, nameOf, whenNear } from "../dom.js";
import { framed } from "../parts/face-image.js";
import { skippedButton } from "../parts/frame.js";
import { nameField } from "../parts/name-field.js";
import { openPhotos } from "../parts/viewer.js";
import { state } from "../state.js";

const PAGE = 48;

export function photos(query) {
  const count = h("p.note", { role: "status" });
  const chips = h("div.row");
  const grid = h("div.photos");
  const below = h("div");
  const marker = whenNear(showMore);
  const field = nameField("Search for a person", "Add", (name) => {
    field.input.value = "";
    if (!query.has("name", name)) query.append("name", name);
    search();
  });
  field.input.placeholder = "Who is in it?";
  const dates = h("div.row", {}, dateField("From", "since"), dateField("To", "until"));
  const heading = h("div.heading", {}, h("h1", {}, "Photos"), count);
  const bar = h("div.bar", {}, heading, h("div.controls", {}, field.element, chips, dates));
  const found = []; // The viewer steps through this very list, which grows as it is scrolled.
  let total = 0;
  let wanted = PAGE;
  let latest = 0;

  function dateField(label, key) {
    const onchange = (event) => {
      query.set(key, event.target.value);
      search();
    };
    return h("label.date", {}, label, h("input", { type: "date", value: query.get(key), onchange }));
  }

  function search() {
    history.replaceState(null, "", `#photos?${query}`);
    wanted = PAGE;
    drawChips();
    refresh();
  }

  function drawChips() {
    const names = query.getAll("name");
    const chip = (name) => {
      const remove = () => {
        query.delete("name", name);
        search();
        field.focus();
      };
      const one = button([nameOf(name), h("span.note", {}, "×")], remove, { kind: "chip" });
      one.ariaLabel = `Stop searching for ${name}`;
      return one;
    };
    const onchoose = (value) => {
      query.set("match", value);
      search();
    };
    const matches = { any: "Any of them", all: "Together" };
    const together = names.length > 1 && choice("Match", matches, query.get("match") ?? "any", onchoose);
    fill(chips, names.map(chip), together);
  }

  async function showMore() {
    if (found.length < wanted || wanted >= total) return false;
    wanted += PAGE;
    await refresh();
    return true;
  }

  async function refresh() {
    const turn = ++latest;
    const result = await get("photos", [...query, ["most", wanted]]);
    if (turn !== latest || document.querySelector("dialog.viewer")) return;
    total = result.total;
    count.textContent = countOf(total, "photo");
    result.photos.forEach((photo, place) => {
      if (JSON.stringify(photo) === JSON.stringify(found[place])) return;
      const old = grid.children[place];
      const hadFocus = old === document.activeElement;
      found[place] = photo;
      if (old) old.replaceWith(card(photo, place));
      else grid.append(card(photo, place));
      if (hadFocus) grid.children[place].focus();
    });
    found.length = result.photos.length;
    while (grid.children.length > found.length) grid.lastChild.remove();
    fill(below, total === 0 && nothingFound(), skippedButton());
    marker.lookAgain();
  }

  function card(photo, place) {
    const moment = photo.time === null ? "" : `&time=${photo.time}`;
    const onclick = () => openPhotos(found, place).addEventListener("close", refresh);
    return h(
      "button.photo",
      { type: "button", title: photo.file, onclick },
      framed(`photos/${photo.id}.jpg?small${moment}`),
      photo.video && h("span.video", {}, "Video"),
      h("strong", {}, photo.names.join(", ") || photo.file),
      h("span.note", {}, dayOf(photo.taken) || (photo.names.length ? photo.file : "")),
    );
  }

  function nothingFound() {
    if (state.status.counts.photos === 0) return emptyState("No photos yet", "They appear as they are scanned.");
    const dated = query.get("since") || query.get("until");
    const text = dated ? "A search by date leaves out photos that have none." : "Try fewer people.";
    return emptyState("No photo matches", text, link("Show all", "#photos"));
  }

  drawChips();
  const keys = { "/": field.focus, ArrowDown: () => grid.firstChild?.focus() };
  return { element: h("div", {}, bar, grid, marker, below), refresh, keys };
}
