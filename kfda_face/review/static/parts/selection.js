// A grid of faces with a bar of what can be said about those that are selected.

import { answer, takeBack } from "../changes.js";
import { button, countOf, fill, h, nameOf } from "../dom.js";
import { askName } from "./dialog.js";
import { FaceGrid } from "./face-grid.js";

/** `owner` is the person whose faces these are, if they are one person's. */
export function selectableFaces(label, { owner, caption }) {
  const count = h("strong", { role: "status" });
  const grid = new FaceGrid(label, { caption, onchange });

  async function say(kind, name) {
    const saved = await answer({ kind, name, faces: grid.ticked });
    if (saved) grid.tickAll(false);
    return saved;
  }

  function move() {
    const title = `Who is in ${countOf(grid.ticked.length, "face")}?`;
    if (grid.ticked.length) askName(title, (name) => say("is", name));
  }

  const confirm = () => owner && say("is", owner);
  const reject = () => owner && say("not", owner);
  const ignore = () => say("ignore");
  const retract = async () => (await takeBack(grid.ticked)) && clear();
  const clear = () => grid.tickAll(false);
  const takeBackButton = button("Take back", retract, { key: "T" });
  const bar = h("div.selection", { role: "toolbar", "aria-label": "Selected faces", hidden: true });
  fill(
    bar,
    count,
    owner && button("Confirm", confirm, { key: "Y" }),
    owner && button(h("span", {}, "Not ", nameOf(owner)), reject, { key: "N" }),
    button(owner ? "Move to…" : "Name…", move, { key: "E" }),
    button("Ignore", ignore, { key: "I" }),
    takeBackButton,
    button("Cancel", clear, { kind: "quiet" }),
  );

  function onchange() {
    const faces = grid.ticked;
    bar.hidden = faces.length === 0;
    count.textContent = `${faces.length.toLocaleString()} selected`;
    takeBackButton.hidden = !faces.some((face) => face.answered);
  }

  const keys = {
    y: confirm,
    n: reject,
    e: move,
    i: ignore,
    t: retract,
    Escape: clear,
    ArrowDown: () => grid.focus(),
    "Ctrl+a": () => grid.tickAll(true),
  };
  return { grid, keys, element: h("div", {}, grid.element, bar) };
}
