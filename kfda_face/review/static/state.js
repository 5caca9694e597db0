// What every screen needs to know, kept current with the server, other tabs and commands.

import { get } from "./api.js";

const POLL_MILLISECONDS = 700;

export const state = { status: null, people: [], offline: null };

/** Fires "status" after each look at the server, and "change" when faces or names changed. */
export const events = new EventTarget();

let looking = Promise.resolve();

/** Look at the server now. Looks are made in turn, so that an old one never wins. */
export function sync() {
  looking = looking.then(look);
  return looking;
}

async function look() {
  try {
    const status = await get("status");
    const changed = status.revision !== state.status?.revision;
    if (changed) state.people = await get("people");
    state.status = status;
    state.offline = null;
    if (changed) events.dispatchEvent(new Event("change"));
  } catch (error) {
    state.offline = error.message;
  }
  events.dispatchEvent(new Event("status"));
}

export async function keepInSync() {
  if (!document.hidden) await sync();
  setTimeout(keepInSync, POLL_MILLISECONDS);
}

export function personNamed(name) {
  const typed = name.normalize("NFC").trim();
  const sameLetters = (person) => person.name.toLowerCase() === typed.toLowerCase();
  return state.people.find((person) => person.name === typed) ?? state.people.find(sameLetters);
}
