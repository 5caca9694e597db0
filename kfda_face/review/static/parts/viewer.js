// The whole picture with its boxes, where any face can be named and a missed one added.

import { get } from "../api.js";
import { answer, save, takeBack, undoLast } from "../changes.js";
import { button, clockOf, dayOf, emptyState, fill, h, iconButton, nameOf } from "../dom.js";
import { runKey } from "../keys.js";
import { events } from "../state.js";
import { boxDrawing, place } from "./box-drawing.js";
import { showModal } from "./dialog.js";
import { faceImage } from "./face-image.js";
import { nameField } from "./name-field.js";

export function openFace(face) {
  openPhotos([{ id: face.photo, face: face.id }], 0);
}

/** Show one of a list of { id, face }, where `face` is the one to start at, if any. */
export function openPhotos(photos, position) {
  const title = h("div.title");
  const stage = h("div.stage");
  const side = h("aside", { "aria-label": "Faces in this picture" });
  const header = h(
    "header",
    {},
    title,
    photos.length > 1 && iconButton("previous", "Previous photo", () => step(-1)),
    photos.length > 1 && iconButton("next", "Next photo", () => step(1)),
    iconButton("close", "Close", () => dialog.close()),
  );
  const dialog = h("dialog.viewer", { "aria-label": "Photo", tabindex: -1 }, header, stage, side);
  let photo = null;
  let selectedId = photos[position].face;
  let drawing = null;
  let drawnBox = null;
  let picture = null;

  const selected = () => photo.faces.find((face) => face.id === selectedId);
  // A video is shown at the moment of one face, and has the boxes of that moment.
  const moment = () => (selected() ?? photo.faces[0])?.time ?? null;

  async function load() {
    const { id } = photos[position];
    const fresh = await get(`photos/${id}`);
    if (id !== photos[position].id || JSON.stringify(fresh) === JSON.stringify(photo)) return;
    const isTyping = photo?.id === id && side.querySelector("input")?.value;
    photo = fresh;
    if (!isTyping) draw();
  }

  function step(by) {
    if (!photos[position + by]) return;
    position += by;
    selectedId = photos[position].face;
    drawnBox = null;
    load();
  }

  function select(id) {
    selectedId = id;
    drawnBox = null;
    drawing?.clear();
    draw();
    side.querySelector("input")?.focus();
  }

  function draw() {
    const when = [dayOf(photo.taken), moment() !== null && `at ${clockOf(moment())}`];
    const details = [...when, photo.folder].filter(Boolean).join(" · ");
    fill(title, h("h2", {}, photo.file), h("p.note", {}, details));
    drawStage();
    drawSide();
    if (!dialog.contains(document.activeElement)) dialog.focus();
  }

  function drawStage() {
    const src = `photos/${photo.id}.jpg${moment() === null ? "" : `?time=${moment()}`}`;
    if (picture?.dataset.src !== src) {
      const image = h("img", { src, alt: photo.file, draggable: "false", onerror: showGone });
      picture = h("div.picture", { "data-src": src }, image, h("div.boxes"));
      picture.style.setProperty("--aspect", photo.width / photo.height);
      drawing = photo.video ? null : boxDrawing(picture, photo, onDrawn);
      fill(stage, picture);
    }
    const here = photo.faces.filter((face) => face.box && face.time === moment());
    fill(picture.querySelector(".boxes"), here.map(boxOf));
  }

  function showGone(event) {
    if (!event.target.isConnected) return;
    const text = "It was moved, deleted or damaged since the scan. Your answers about it are kept.";
    fill(stage, emptyState("This file cannot be shown", text));
  }

  function boxOf(face) {
    const attributes = { type: "button", tabindex: -1, onclick: () => select(face.id) };
    const box = h("button.box", attributes, face.name && h("span", {}, face.name));
    box.ariaLabel = `Box of ${face.name ?? "an unnamed face"}`;
    box.classList.toggle("selected", face.id === selectedId);
    box.classList.toggle("ignored", face.ignored);
    return place(box, face.box, photo);
  }

  function onDrawn(box) {
    drawnBox = box;
    drawSide();
    side.querySelector("input")?.focus();
  }

  function drawSide() {
    const rows = photo.faces.filter((face) => face.listed || face.time === moment()).map(rowOf);
    const hint = "Drag over a face that was missed, or";
    const add = h("div.add", {}, h("p.note", {}, hint), button("Add a box", addBox, { key: "B" }));
    const none = rows.length === 0 && h("p", {}, "No face was found.");
    fill(side, drawnBox && newFaceRow(), rows, none, drawing && add);
  }

  function rowOf(face) {
    const isOpen = face.id === selectedId && !drawnBox;
    const name = h("strong", {}, face.name ? nameOf(face.name) : face.ignored ? "Ignored" : "Unnamed");
    const words = h("span", {}, name, h("span.note", {}, noteOn(face)));
    const attributes = { type: "button", "aria-expanded": isOpen, onclick: () => select(face.id) };
    const head = h("button.face-row", attributes, faceImage(face.id), words);
    return h(isOpen ? "div.entry.open" : "div.entry", {}, head, isOpen && editorOf(face));
  }

  function editorOf(face) {
    const say = (kind, name) => finish(answer({ kind, name, faces: [face] }));
    const reject = () => say("not", face.name);
    const actions = [
      !face.settled && face.name && button("Confirm", () => say("is", face.name)),
      face.name && button(h("span", {}, "Not ", nameOf(face.name)), reject),
      !face.ignored && button("Ignore", () => say("ignore")),
      face.answered && button("Take back", () => finish(takeBack([face]))),
    ];
    const field = nameField("Who is this?", "Name", (name) => say("is", name));
    return h("div.editor", {}, field.element, h("div.row", {}, actions));
  }

  function newFaceRow() {
    const field = nameField("Who is in the new box?", "Add", (name) =>
      finish(save("boxes", { photo: photo.id, box: drawnBox, name })),
    );
    const cancel = button("Cancel", () => select(selectedId));
    const editor = h("div.editor", {}, h("strong", {}, "New face"), field.element, h("div.row", {}, cancel));
    return h("div.entry.open", {}, editor);
  }

  async function finish(saving) {
    if (!(await saving)) return;
    drawnBox = null;
    drawing?.clear();
    await load();
    draw();
  }

  function addBox() {
    drawing?.startByKeyboard();
  }

  const keys = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    b: addBox,
    p: () => dialog.close(),
    "Ctrl+z": undoLast,
  };
  dialog.addEventListener("keydown", (event) => runKey(event, keys));
  dialog.addEventListener("close", () => events.removeEventListener("change", load));
  events.addEventListener("change", load);
  showModal(dialog).focus();
  load();
  return dialog;
}

function noteOn(face) {
  const settledBy = face.answered ? "You said so" : "From the photo's tags";
  const source = face.settled ? settledBy : (face.name || face.ignored) && "Recognised";
  const rejected = face.rejected.length > 0 && `Not ${face.rejected.join(", ")}`;
  return [face.time !== null && clockOf(face.time), source, rejected].filter(Boolean).join(" · ");
}
