// Shows the screen that the address names, and keeps it current.
//
// A screen is a function of the address's query. It returns its `element`, an async `refresh`,
// and perhaps its `keys`, a `focus` method and an `undone` method.

import { Failure } from "./api.js";
import { tell, undoLast } from "./changes.js";
import { emptyState, fill } from "./dom.js";
import { runKey } from "./keys.js";
import { showHelp, showHistory } from "./parts/panels.js";
import { startFrame } from "./parts/frame.js";
import { newFaces } from "./screens/new-faces.js";
import { otherFaces } from "./screens/other-faces.js";
import { people } from "./screens/people.js";
import { person } from "./screens/person.js";
import { photos } from "./screens/photos.js";
import { questions } from "./screens/questions.js";
import { events, keepInSync, state, sync } from "./state.js";

const SCREENS = {
  new: { make: newFaces, tab: "#new" },
  faces: { make: otherFaces, tab: "#new" },
  questions: { make: questions, tab: "#questions" },
  people: { make: people, tab: "#people" },
  person: { make: person, tab: "#people" },
  photos: { make: photos, tab: "#photos" },
};
const KEYS = {
  1: () => location.assign("#new"),
  2: () => location.assign("#questions"),
  3: () => location.assign("#people"),
  4: () => location.assign("#photos"),
  h: showHistory,
  "?": showHelp,
  "Ctrl+z": undoLast,
};

const main = document.getElementById("screen");
let screen = null;
let refreshing = Promise.resolve();
let refreshIsWaiting = false;

async function navigate() {
  const [name, query] = location.hash.slice(1).split("?");
  const { make, tab } = Object.hasOwn(SCREENS, name) ? SCREENS[name] : SCREENS.new;
  for (const anchor of document.querySelectorAll("nav a")) {
    anchor.ariaCurrent = anchor.hash === tab ? "page" : null;
  }
  screen = make(new URLSearchParams(query));
  fill(main, screen.element);
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  await refresh();
  screen.focus?.();
}

/** Refresh the screen. Refreshes run in turn, and at most one waits. */
function refresh() {
  if (refreshIsWaiting) return refreshing;
  refreshIsWaiting = true;
  refreshing = refreshing.then(async () => {
    refreshIsWaiting = false;
    main.ariaBusy = true;
    await screen.refresh().catch(reportError);
    main.ariaBusy = false;
  });
  return refreshing;
}

addEventListener("error", (event) => showFailure(event.error));
addEventListener("unhandledrejection", (event) => showFailure(event.reason));

function showFailure(error) {
  if (error instanceof Failure && !state.offline) tell(error.message, { failed: true });
}

document.addEventListener("keydown", (event) => {
  if (!document.querySelector("dialog[open]")) runKey(event, { ...KEYS, ...screen?.keys });
});
document.addEventListener("undone", (event) => {
  screen.undone?.(event.detail);
  refresh();
});

startFrame();
await sync();
if (state.status) {
  addEventListener("hashchange", navigate);
  events.addEventListener("change", refresh);
  navigate();
  keepInSync();
} else {
  fill(main, emptyState("Not connected", state.offline));
}
