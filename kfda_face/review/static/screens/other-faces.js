// The faces that joined no group, or those that are ignored.

import { get } from "../api.js";
import { countOf, emptyState, h, link } from "../dom.js";
import { selectableFaces } from "../parts/selection.js";

const KINDS = {
  loose: { title: "Faces in no group", advice: "select some to name or ignore them" },
  ignored: { title: "Ignored faces", advice: "select some to name them or take the answer back" },
};

export function otherFaces(query) {
  const kind = query.get("of") === "ignored" ? "ignored" : "loose";
  const { title, advice } = KINDS[kind];
  const count = h("p.note");
  const faces = selectableFaces(title, {});
  const empty = emptyState("None", "There are no such faces now.", link("New faces", "#new"));
  const heading = h("div.heading", {}, h("h1", {}, title), count);
  const bar = h("div.bar", {}, heading, link("Back to groups", "#new"));
  empty.hidden = true;

  async function refresh() {
    const found = await get(`faces/${kind}`);
    faces.grid.update(found);
    count.textContent = `${countOf(found.length, "face")} · ${advice}`;
    empty.hidden = found.length > 0;
  }

  return { element: h("div", {}, bar, faces.element, empty), keys: faces.keys, refresh };
}
