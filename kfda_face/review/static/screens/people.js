// People: everybody who has a name.

import { countOf, emptyState, fill, h, link } from "../dom.js";
import { avatar } from "../parts/face-image.js";
import { folded } from "../parts/name-field.js";
import { state } from "../state.js";

export function addressOf(name) {
  return `#person?${new URLSearchParams({ name })}`;
}

export function people() {
  const count = h("p.note");
  const list = h("div");
  const filter = h("input", { type: "search", placeholder: "Find a person", "aria-label": "Find a person", oninput: refresh });
  const bar = h("div.bar", {}, h("div.heading", {}, h("h1", {}, "People"), count), filter);
  let drawn = "";

  async function refresh() {
    const found = state.people.filter((person) => folded(person.name).includes(folded(filter.value)));
    count.textContent = `${countOf(state.people.length, "person")} · ${countOf(state.status.counts.named, "named face")}`;
    bar.hidden = state.people.length === 0;
    if (JSON.stringify([found, bar.hidden]) === drawn) return;
    drawn = JSON.stringify([found, bar.hidden]);
    if (bar.hidden) {
      const start = link("New faces", "#new", "button.primary");
      fill(list, emptyState("Nobody has a name yet", "Name a group, and the person appears here.", start));
    } else if (found.length === 0) {
      fill(list, emptyState("Nobody has that name", "Try fewer letters."));
    } else {
      fill(list, h("div.people", {}, found.map(personCard)));
    }
  }

  return { element: h("div", {}, bar, list), refresh, keys: { "/": () => filter.focus() } };
}

export function personCard(person) {
  const name = h("strong", { dir: "auto" }, person.name);
  const count = h("span.note", {}, countOf(person.faces, "face"));
  return h("a.person", { href: addressOf(person.name) }, avatar(person), name, count);
}
