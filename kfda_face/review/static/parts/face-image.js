// The picture of one face.

import { faceAddress } from "../api.js";
import { h } from "../dom.js";

/** A picture in a frame, which says so if the file cannot be read. */
export function framed(src, alt = "") {
  const onerror = () => frame.classList.add("missing");
  const frame = h("span.frame", {}, h("img", { loading: "lazy", src, alt, onerror, draggable: "false" }));
  return frame;
}

export function faceImage(id, alt = "") {
  return framed(faceAddress(id), alt);
}

/** A person's face, or their initial if the album has none. */
export function avatar(person) {
  const initial = h("span.frame.initial", { "aria-hidden": true }, [...person.name][0]);
  const picture = person.cover === null ? initial : faceImage(person.cover);
  picture.classList.add("avatar");
  return picture;
}
