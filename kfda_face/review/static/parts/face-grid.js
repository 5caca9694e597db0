// A grid of faces to tick, by mouse or keyboard. Long ones are built as they are scrolled.

import { dayOf, h, iconButton, whenNear } from "../dom.js";
import { runKey } from "../keys.js";
import { faceImage } from "./face-image.js";
import { openFace } from "./viewer.js";

const BATCH = 48;

export class FaceGrid {
  faces = [];
  #ticked = new Set();
  #tiles = new Map();
  #shown = BATCH;
  #anchor = null; // Where a range starts.

  /**
   * ticked: says which faces start ticked, where the user is to correct a proposal.
   * caption: gives the words under a face.
   */
  constructor(label, { ticked, caption = () => "", onchange = () => {} } = {}) {
    this.startTicked = ticked;
    this.caption = caption;
    this.onchange = onchange;
    this.list = h(ticked ? "div.grid.keeping" : "div.grid.choosing", {
      role: "listbox",
      "aria-label": label,
      "aria-multiselectable": true,
      onkeydown: (event) => this.#onKey(event),
    });
    this.marker = whenNear(() => this.#showMore());
    this.element = h("div", {}, this.list, this.marker);
  }

  get ticked() {
    return this.faces.filter((face) => this.#ticked.has(face.id));
  }

  get unticked() {
    return this.faces.filter((face) => !this.#ticked.has(face.id));
  }

  /** Show these faces. Those that are shown already keep their order, and new ones follow. */
  update(faces) {
    const fresh = new Map(faces.map((face) => [face.id, face]));
    const known = new Set(this.faces.map((face) => face.id));
    const staying = this.faces.map((face) => fresh.get(face.id)).filter(Boolean);
    const added = faces.filter((face) => !known.has(face.id));
    for (const face of added) this.#tick(face.id, this.startTicked?.(face));
    this.faces = [...staying, ...added];
    this.#draw();
    this.marker.lookAgain();
  }

  tickAll(on) {
    for (const face of this.faces) this.#tick(face.id, on);
    this.#draw();
  }

  focus() {
    this.list.querySelector("[tabindex='0']")?.focus();
  }

  #tick(id, on) {
    if (on) this.#ticked.add(id);
    else this.#ticked.delete(id);
  }

  #showMore() {
    if (this.#shown >= this.faces.length) return false;
    this.#shown += BATCH;
    this.#draw();
    return true;
  }

  #draw() {
    const focusedPlace = [...this.list.children].indexOf(document.activeElement);
    const faces = this.faces.slice(0, this.#shown);
    const wanted = new Set(faces.map((face) => face.id));
    for (const [id, tile] of this.#tiles) {
      if (wanted.has(id)) continue;
      tile.remove();
      this.#tiles.delete(id);
    }
    for (const face of faces) {
      const tile = this.#tiles.get(face.id) ?? this.#addTile(face);
      const caption = this.caption(face);
      tile.ariaSelected = this.#ticked.has(face.id);
      tile.ariaLabel = [`Face in ${face.file}`, caption || dayOf(face.taken)].filter(Boolean).join(", ");
      tile.querySelector(".caption").textContent = caption;
    }
    // The keyboard's place outlives the face that had it.
    const current = this.list.children[Math.min(Math.max(focusedPlace, 0), faces.length - 1)];
    if (current && !this.list.querySelector("[tabindex='0']")) current.tabIndex = 0;
    if (focusedPlace >= 0 && !this.list.contains(document.activeElement)) current?.focus();
    this.onchange();
  }

  #addTile(face) {
    const look = iconButton("photo", "Show the whole photo", (event) => {
      event.stopPropagation();
      openFace(face);
    });
    look.tabIndex = -1;
    const attributes = {
      role: "option",
      tabindex: -1,
      "data-face": face.id,
      onclick: (event) => this.#toggle(face.id, event.shiftKey),
      onfocus: () => {
        for (const other of this.list.querySelectorAll("[tabindex='0']")) other.tabIndex = -1;
        tile.tabIndex = 0;
      },
    };
    const tile = h("div.tile", attributes, faceImage(face.id), h("span.tick"), look, h("span.caption"));
    this.#tiles.set(face.id, tile);
    this.list.append(tile);
    return tile;
  }

  #toggle(id, asRange) {
    const ids = this.faces.map((face) => face.id);
    const start = asRange && ids.includes(this.#anchor) ? this.#anchor : id;
    const ends = [ids.indexOf(start), ids.indexOf(id)];
    const on = !this.#ticked.has(id);
    for (const each of ids.slice(Math.min(...ends), Math.max(...ends) + 1)) this.#tick(each, on);
    this.#anchor = id;
    this.#draw();
  }

  #onKey(event) {
    const tiles = [...this.list.children];
    const place = tiles.indexOf(event.target);
    if (place < 0) return;
    const columns = getComputedStyle(this.list).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (step && !event.altKey) {
      event.preventDefault();
      tiles[place + step]?.focus();
    }
    runKey(event, {
      " ": () => this.#toggle(this.faces[place].id, event.shiftKey),
      p: () => openFace(this.faces[place]),
      "Ctrl+a": () => this.tickAll(this.unticked.length > 0),
    });
  }
}
