// A field for a name, which completes those that exist.

import { fill, h } from "../dom.js";
import { personNamed, state } from "../state.js";
import { avatar } from "./face-image.js";

const MOST_OPTIONS = 6;
let fieldCount = 0;

/** Enter gives `onname` the highlighted person, or else exactly what was typed. */
export function nameField(label, action, onname) {
  const id = `names-${++fieldCount}`;
  const list = h("ul.options", { id, role: "listbox", "aria-label": "People", hidden: true });
  const input = h("input", {
    type: "text",
    role: "combobox",
    placeholder: "Type a name",
    autocomplete: "off",
    spellcheck: "false",
    dir: "auto",
    "aria-label": label,
    "aria-controls": id,
    "aria-expanded": false,
    "aria-autocomplete": "list",
    oninput: () => offer(completionsOf(input.value)),
    onblur: () => offer([]),
    onkeydown,
  });
  const submit = h("button.primary", {}, action);
  const element = h("form.name-field", { onsubmit }, h("div", {}, input, list), submit);
  let options = [];
  let highlighted = -1;

  function offer(people) {
    options = people;
    fill(list, people.map(option));
    list.hidden = people.length === 0;
    input.ariaExpanded = !list.hidden;
    highlight(-1);
  }

  function option(person, place) {
    const onmousedown = (event) => {
      event.preventDefault(); // The field keeps the focus.
      give(person.name);
    };
    return h("li", { id: `${id}-${place}`, role: "option", onmousedown }, avatar(person), person.name);
  }

  function highlight(place) {
    highlighted = place;
    [...list.children].forEach((item, at) => (item.ariaSelected = at === place));
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function onkeydown(event) {
    if (options.length === 0 || event.isComposing) return;
    if (event.key === "ArrowDown") highlight(Math.min(highlighted + 1, options.length - 1));
    else if (event.key === "ArrowUp") highlight(Math.max(highlighted - 1, -1));
    else if (event.key === "Escape") offer([]);
    else if (event.key === "Tab" && !event.shiftKey) complete();
    else return;
    event.preventDefault();
  }

  function complete() {
    input.value = options[Math.max(highlighted, 0)].name;
    offer([]);
  }

  function onsubmit(event) {
    event.preventDefault();
    const name = options[highlighted]?.name ?? input.value.trim();
    if (name) give(name);
    else input.focus();
  }

  function give(name) {
    input.value = name; // It stays if it cannot be saved.
    offer([]);
    onname(personNamed(name)?.name ?? name, name);
  }

  return { element, input, focus: () => input.focus({ preventScroll: true }) };
}

/** Without case or accents, so that "zoe" finds "Zoë". */
export function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
}

function completionsOf(text) {
  const typed = folded(text);
  if (!typed) return [];
  const place = (person) => folded(person.name).indexOf(typed);
  const found = state.people.filter((person) => place(person) >= 0);
  return found.sort((one, other) => place(one) - place(other)).slice(0, MOST_OPTIONS);
}
