// New faces: one unnamed group at a time, the largest first.

import { current, get, post, prepare } from "../api.js";
import { answer } from "../changes.js";
import { button, countOf, emptyState, fill, h, link, nameOf } from "../dom.js";
import { FaceGrid } from "../parts/face-grid.js";
import { avatar, faceImage } from "../parts/face-image.js";
import { skippedButton } from "../parts/frame.js";
import { nameField } from "../parts/name-field.js";
import { personNamed, state } from "../state.js";
import { personCard } from "./people.js";

const QUEUE_LENGTH = 12;
const skipped = []; // A face of each group that was skipped, in order.

export function newFaces() {
  const work = h("section.work");
  const queue = h("aside.queue", { "aria-label": "Next groups" });
  const element = h("div.with-queue", {}, work, queue);
  const answered = []; // Groups to go back to, if their answer is undone.
  let card = null; // The group on show. It stays put while the scan and the model move on.
  let latest = 0;

  async function refresh() {
    const turn = ++latest;
    const groups = await post("groups", { skipped });
    const stays = card !== null && (await card.update());
    const group = !stays && groups.length > 0 && (await get(`groups/${groups[0].faces[0]}`));
    if (turn !== latest) return;
    if (!stays) show(group);
    const next = groups.filter((one) => !card?.has(one.faces[0])).slice(0, QUEUE_LENGTH);
    drawQueue(next);
    if (!stays && next.length > 0) prepare(next[0].faces);
  }

  function show(group) {
    if (!group || group.faces.length === 0) {
      card = null;
      fill(work, nothingLeft(showSkipped), h("div.people.few", {}, state.people.slice(0, 6).map(personCard)));
      return;
    }
    const onsaved = () => {
      answered.push(group);
      moveOn();
    };
    card = groupCard(group, { onsaved, onskip: skip });
    fill(work, card.element);
    scrollTo(0, 0);
    if (!document.querySelector("dialog[open]")) card.focus();
  }

  function moveOn() {
    card = null;
    refresh();
  }

  async function jumpTo(faceId) {
    show(await get(`groups/${faceId}`));
    refresh();
  }

  function undone(change) {
    const group = answered.findLast((one) => one.faces.some((face) => face.id === change.face));
    if (group) show(group);
  }

  function skip() {
    if (!card) return;
    skipped.push(card.anchor);
    moveOn();
  }

  function showSkipped() {
    skipped.length = 0;
    moveOn();
  }

  function drawQueue(groups) {
    const { loose, ignored } = state.status.counts;
    const summary = JSON.stringify([groups, loose, ignored, state.status.skipped]);
    if (queue.dataset.summary === summary) return;
    queue.dataset.summary = summary;
    const entry = (group) => {
      const attributes = { type: "button", onclick: () => jumpTo(group.faces[0]) };
      const one = h("button.group", attributes, faceImage(group.faces[0]), h("span", {}, `${group.size}`));
      one.ariaLabel = `Group of ${countOf(group.size, "face")}`;
      return one;
    };
    fill(
      queue,
      groups.length > 0 && h("h2", {}, "Up next"),
      groups.length > 0 && h("div.groups", {}, groups.map(entry)),
      loose > 0 && link(`${countOf(loose, "face")} in no group`, "#faces?of=loose", "plain"),
      ignored > 0 && link(`${ignored.toLocaleString()} ignored`, "#faces?of=ignored", "plain"),
      skippedButton(),
    );
  }

  const keys = {
    ArrowRight: skip,
    s: skip,
    ArrowLeft: () => skipped.length && jumpTo(skipped.pop()),
    ArrowDown: () => card?.grid.focus(),
    Delete: () => card?.ignore(),
    i: () => card?.ignore(),
    e: () => card?.focus(),
    Enter: () => card?.submit(),
    Escape: () => document.activeElement.blur(),
  };
  return { element, keys, refresh, undone };
}

function groupCard(group, { onsaved, onskip }) {
  const count = h("p.note");
  const likely = h("div.row.likely");
  const grid = new FaceGrid("Faces in this group", { ticked: () => true, onchange: showCount });
  const others = group.likely_groups.map(likelyGroup);
  const field = nameField("Who is this?", "Name", giveName);
  const actions = h(
    "div.row",
    {},
    button("Ignore", ignore, { key: "Del" }),
    button("Skip", onskip, { key: "→" }),
  );
  const heading = h("div.heading", {}, h("h1", {}, "Who is this?"), count);
  const bar = h("div.bar", {}, heading, h("div.controls", {}, field.element, likely, actions));
  const element = h("div", {}, bar, grid.element, others.map((other) => other.element));

  const ticked = () => [grid, ...others.map((other) => other.grid)].flatMap((one) => one.ticked);

  function showCount() {
    const left = grid.unticked.length;
    const advice = left ? `${left.toLocaleString()} left out` : "click any that do not belong";
    count.textContent = `${countOf(grid.ticked.length, "face")} · ${advice}`;
  }

  async function giveName(name) {
    const yes = { kind: "is", name, faces: ticked() };
    const no = { kind: "not", name, faces: grid.unticked };
    if (yes.faces.length && (await answer(yes, no))) onsaved();
  }

  async function ignore() {
    if (await answer({ kind: "ignore", faces: ticked() })) onsaved();
  }

  function showLikely(names) {
    const people = names.map(personNamed).filter(Boolean);
    const offer = (person) =>
      button([avatar(person), h("span", {}, nameOf(person.name), "?")], () => giveName(person.name), {
        kind: "chip",
      });
    fill(likely, people.map(offer));
  }

  grid.update(group.faces);
  showLikely(group.likely_people);
  return {
    element,
    grid,
    ignore,
    anchor: group.faces[0].id,
    focus: field.focus,
    submit: () => field.element.requestSubmit(),
    has: (id) => grid.faces.some((face) => face.id === id),
    /** Drop the faces that were answered elsewhere, and say whether any is left. */
    async update() {
      for (const one of [grid, ...others.map((other) => other.grid)]) {
        one.update((await current(one.faces)).filter((face) => !face.settled));
      }
      return grid.faces.length > 0;
    },
  };
}

/** Another group that may be the same person, which one click includes. */
function likelyGroup(faces) {
  const include = button(`Include ${countOf(faces.length, "face")}`, () =>
    grid.tickAll(grid.ticked.length === 0),
  );
  const onchange = () => (include.ariaPressed = grid.ticked.length > 0);
  const grid = new FaceGrid("Faces that may be the same person", { onchange });
  grid.update(faces);
  const heading = h("div.row", {}, h("h2", {}, "The same person?"), include);
  return { grid, element: h("section.likely-group", {}, heading, grid.element) };
}

function nothingLeft(showSkipped) {
  const { scan, counts, working } = state.status;
  if (scan.running || (working && counts.people === 0)) {
    return emptyState("Looking for new faces", "Groups appear here as they are found.");
  }
  if (counts.faces === 0) {
    const text = counts.photos
      ? `None was found in ${countOf(counts.photos, "photo")}. You can draw a box around any that was missed.`
      : "No photo could be read in this folder. Start kfda review with another.";
    return emptyState("No faces", text, counts.photos > 0 && link("Show the photos", "#photos"));
  }
  return emptyState(
    skipped.length ? "No more groups" : "No groups are left to name",
    counts.questions ? "A few questions will find the faces that are left." : "Everybody is under People.",
    counts.questions ? link("Answer questions", "#questions", "button.primary") : link("People", "#people"),
    skipped.length > 0 && button("Show skipped groups", showSkipped),
  );
}
