// Questions: "Is this alice?", the most useful first, singly or a screenful at once.

import { current, post } from "../api.js";
import { answer } from "../changes.js";
import { button, choice, countOf, dayOf, emptyState, fill, h, link, nameOf } from "../dom.js";
import { askName } from "../parts/dialog.js";
import { FaceGrid } from "../parts/face-grid.js";
import { faceImage } from "../parts/face-image.js";
import { openFace } from "../parts/viewer.js";
import { state } from "../state.js";

const LEAST_SCREENFUL = 9;
const MOST_SCREENFUL = 32;
const MODES = { many: "A screenful", one: "One at a time" };
const skipped = new Set(); // Ids of faces.

export function questions() {
  const element = h("div");
  const modes = choice("Faces to ask about", MODES, mode(), (value) => {
    localStorage.questions = value;
    next();
  });
  let card = null; // It stays until it is answered, here or elsewhere.
  let latest = 0;

  async function refresh() {
    const turn = ++latest;
    if (card && (await card.isOpen())) return;
    const { name, faces, examples } = await post("questions", { skipped: [...skipped] });
    if (turn !== latest) return;
    if (faces.length === 0) {
      card = null;
      fill(element, nothingToAsk(askSkipped));
      return;
    }
    const asked = faces.slice(0, mode() === "one" ? 1 : screenful());
    asked.sort((one, other) => (other.name === name) - (one.name === name));
    card = questionCard(name, asked, examples, modes, next);
    fill(element, card.element);
    scrollTo(0, 0);
  }

  function next() {
    card = null;
    return refresh();
  }

  function askSkipped() {
    skipped.clear();
    next();
  }

  return {
    element,
    refresh,
    undone: () => (card = null),
    get keys() {
      return card?.keys;
    },
  };
}

function mode() {
  return localStorage.questions === "one" ? "one" : "many";
}

/** As many faces as fit, so that none is answered for unseen. */
function screenful() {
  const columns = Math.floor((Math.min(innerWidth, 1480) - 330) / 138);
  const rows = Math.floor((innerHeight - 220) / 150);
  return Math.min(Math.max(columns * rows, LEAST_SCREENFUL), MOST_SCREENFUL);
}

function questionCard(name, faces, examples, modes, next) {
  const single = faces.length === 1;
  const count = h("p.note");
  const ticked = (face) => single || face.name === name;
  const grid = new FaceGrid(`Faces that may be ${name}`, { ticked, onchange: showCount });

  function showCount() {
    const tally = `${grid.ticked.length} of ${faces.length} ticked · click to change`;
    const where = [faces[0].file, dayOf(faces[0].taken)].filter(Boolean).join(" · ");
    count.textContent = single ? where : tally;
  }

  async function say(...answers) {
    const saved = await answer(...answers);
    if (saved) next();
    return saved;
  }

  const yes = () => say({ kind: "is", name, faces: grid.ticked }, { kind: "not", name, faces: grid.unticked });
  const no = () => say({ kind: "not", name, faces });
  const ignore = () => say({ kind: "ignore", faces: grid.ticked });
  const showPhoto = () => openFace(faces[0]);

  function somebodyElse() {
    const title = single ? "Who is this?" : `Who is in the ${countOf(grid.ticked.length, "ticked face")}?`;
    if (grid.ticked.length === 0) return;
    askName(title, (other) => say({ kind: "is", name: other, faces: grid.ticked }));
  }

  function skip() {
    for (const face of faces) skipped.add(face.id);
    next();
  }

  grid.update(faces);
  const title = h("h1", { "aria-live": "polite" }, single ? "Is this " : "Which of these are ", nameOf(name), "?");
  const known = h(
    "aside.examples",
    { "aria-label": `Known faces of ${name}` },
    h("h2", {}, "This is ", nameOf(name)),
    h("div", {}, examples.map((id) => faceImage(id, name))),
    examples.length === 0 && h("p.note", {}, "No other face in this album has the name yet."),
  );
  const actions = h(
    "div.row.answers",
    {},
    button(single ? "Yes" : "The ticked ones", yes, { kind: "primary", key: "Y" }),
    button(single ? "No" : "None", no, { key: "N" }),
    button("Somebody else…", somebodyElse, { key: "E" }),
    button("Ignore", ignore, { key: "I" }),
    button("Skip", skip, { key: "S" }),
    single && button("Whole photo", showPhoto, { kind: "quiet", key: "P" }),
  );
  const large = h("div.asked", { "data-face": faces[0].id }, faceImage(faces[0].id, "The face in question"));
  const element = h(
    single ? "div.question.single" : "div.question",
    {},
    h("div.bar", {}, h("div.heading", {}, title, count), modes),
    h("div.sides", {}, single ? large : grid.element, known),
    actions,
  );
  const keys = { y: yes, Enter: yes, n: no, e: somebodyElse, i: ignore, s: skip, p: showPhoto };
  keys.ArrowDown = () => grid.focus();

  /** Say whether the question still stands: nobody has answered it in another place. */
  async function isOpen() {
    const now = await current(faces);
    const isAnswered = (face) => face.settled || face.rejected.includes(name);
    const exists = state.people.some((person) => person.name === name);
    return exists && now.length === faces.length && !now.some(isAnswered);
  }

  return { element, keys, isOpen };
}

function nothingToAsk(askSkipped) {
  const toGroups = link("New faces", "#new", "button.primary");
  if (state.people.length === 0) {
    return emptyState("No questions yet", "Name somebody first. Then kfda asks about the faces it doubts.", toGroups);
  }
  if (state.status.working || state.status.scan.running) {
    return emptyState("Thinking", "Questions appear here as your answers are learned from.");
  }
  return emptyState(
    "No more questions",
    "No face that is left is in doubt.",
    state.status.counts.groups > 0 ? toGroups : link("People", "#people"),
    skipped.size > 0 && button("Ask the skipped ones", askSkipped),
  );
}
