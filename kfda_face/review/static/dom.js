// Building elements. Text only ever becomes text nodes, so names cannot be taken for HTML.

/** Make an element, as in h("button.primary", { onclick }, "Yes"). */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replace an element's children, leaving out those that are absent. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

/** A button, which shows its key if it has one. */
export function button(label, onclick, { kind, key } = {}) {
  const hint = key && h("kbd", { "aria-hidden": true }, key);
  return h(kind ? `button.${kind}` : "button", { type: "button", onclick }, label, hint);
}

/** A row of choices, of which one is on. `choices` maps each value to its label. */
export function choice(label, choices, current, onchoose) {
  const buttons = Object.entries(choices).map(([value, text]) => {
    const onclick = (event) => {
      for (const other of buttons) other.ariaPressed = other === event.currentTarget;
      onchoose(value);
    };
    return h("button", { type: "button", "aria-pressed": value === current, onclick }, text);
  });
  return h("div.choice", { role: "group", "aria-label": label }, buttons);
}

/** What a screen shows when it has nothing else. */
export function emptyState(title, text, ...actions) {
  return h("div.empty", {}, h("h2", {}, title), h("p", {}, text), h("div.row", {}, actions));
}

export function link(label, href, kind = "button") {
  return h(`a.${kind}`, { href }, label);
}

/** A name inside a sentence, which it must not reorder if it runs from right to left. */
export function nameOf(name) {
  return h("bdi", {}, name);
}

export function countOf(number, noun) {
  const plural = noun === "person" ? "people" : `${noun}s`;
  return `${number.toLocaleString()} ${number === 1 ? noun : plural}`;
}

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export function dayOf(taken) {
  return taken ? DAY.format(new Date(taken)) : "";
}

export function clockOf(seconds) {
  return `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;
}

/** An element that calls `load` whenever it comes near the window. */
export function whenNear(load) {
  const marker = h("div.marker");
  const observer = new IntersectionObserver(
    async (entries) => {
      if (!entries.at(-1).isIntersecting) return;
      if (await load()) marker.lookAgain();
    },
    { rootMargin: "400px" },
  );
  marker.lookAgain = () => {
    observer.unobserve(marker);
    observer.observe(marker);
  };
  observer.observe(marker);
  return marker;
}

const ICONS = {
  photo: "M4 5h16v14H4zM4 16l5-5 4 4 3-3 4 4",
  history: "M9 6L4 11l5 5M4 11h10a5 4.5 0 0 1 0 9h-2",
  theme: "M12 4a8 8 0 1 0 8 9a6.5 6.5 0 0 1-8-9z",
  help: "M8.5 9a3.5 3.5 0 1 1 5 3.2c-1 .5-1.5 1.2-1.5 2.3M12 18.5v.1",
  close: "M6 6l12 12M18 6L6 18",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  sidecars: "M6 3h8l4 4v14H6zM9 12h6M9 16h6",
};

export function iconButton(icon, label, onclick) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  svg.setAttribute("viewBox", "0 0 24 24");
  path.setAttribute("d", ICONS[icon]);
  svg.ariaHidden = true;
  svg.append(path);
  return h("button.icon", { type: "button", title: label, "aria-label": label, onclick }, svg);
}
