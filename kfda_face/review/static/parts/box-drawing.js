// Drawing a box on a picture, by dragging or with the keyboard. Boxes are in the photo's pixels.

import { h } from "../dom.js";

const LEAST_DRAG = 8; // In screen pixels. Anything less was a click.
const KEY_STEP = 0.02; // Of the photo's short side.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Put an element over a box of the photo. */
export function place(element, [left, top, width, height], photo) {
  element.style.left = `${(100 * left) / photo.width}%`;
  element.style.top = `${(100 * top) / photo.height}%`;
  element.style.width = `${(100 * width) / photo.width}%`;
  element.style.height = `${(100 * height) / photo.height}%`;
  return element;
}

function clamp(value, least, most) {
  return Math.round(Math.min(Math.max(value, least), most));
}

export function boxDrawing(picture, photo, ondrawn) {
  const label = "New box. Arrows move it, Shift and arrows resize it, and Enter names it.";
  const attributes = { tabindex: 0, hidden: true, role: "application", "aria-label": label, onkeydown };
  const outline = h("div.box.drawn", attributes);
  const shortSide = Math.min(photo.width, photo.height);
  let box = null;
  let dragStart = null;

  function show(next) {
    box = next;
    outline.hidden = !box;
    if (box) place(outline, box, photo);
  }

  function pointOf(event) {
    const frame = picture.getBoundingClientRect();
    const scale = photo.width / frame.width;
    return [
      clamp((event.clientX - frame.left) * scale, 0, photo.width),
      clamp((event.clientY - frame.top) * scale, 0, photo.height),
    ];
  }

  function onkeydown(event) {
    if (event.key === "Enter") ondrawn(box);
    else if (event.key === "Escape") show(null);
    else if (event.key in ARROWS) nudge(ARROWS[event.key], event.shiftKey);
    else return;
    event.preventDefault();
  }

  function nudge(direction, resizing) {
    const step = Math.ceil(KEY_STEP * shortSide);
    const [across, down] = direction.map((sign) => sign * step);
    let [left, top, width, height] = box;
    if (resizing) {
      width = clamp(width + across, step, photo.width - left);
      height = clamp(height + down, step, photo.height - top);
    } else {
      left = clamp(left + across, 0, photo.width - width);
      top = clamp(top + down, 0, photo.height - height);
    }
    show([left, top, width, height]);
  }

  picture.append(outline);
  picture.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.target.closest("button")) return;
    dragStart = pointOf(event);
    show(null);
    picture.setPointerCapture(event.pointerId);
  });
  picture.addEventListener("pointermove", (event) => {
    if (!dragStart) return;
    const [x0, y0] = dragStart;
    const [x1, y1] = pointOf(event);
    show([Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)]);
  });
  picture.addEventListener("pointerup", () => {
    if (!dragStart) return;
    dragStart = null;
    if (Math.min(outline.offsetWidth, outline.offsetHeight) < LEAST_DRAG) show(null);
    ondrawn(box);
  });

  return {
    clear: () => show(null),
    startByKeyboard() {
      const side = Math.round(shortSide / 4);
      show([Math.round((photo.width - side) / 2), Math.round((photo.height - side) / 2), side, side]);
      outline.focus();
    },
  };
}
