// Requests to the server. Addresses are relative, so each carries the page's key.

const STOPPED = "kfda review has stopped. Start it again, and open the address that it prints.";

export class Failure extends Error {}

async function request(address, options) {
  const response = await fetch(address, options).catch(() => null);
  // A new run has a new key, so it refuses this page.
  if (!response || response.status === 403) throw new Failure(STOPPED);
  const body = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Failure(body.error);
  return body;
}

export function get(path, query = {}) {
  return request(`api/${path}?${new URLSearchParams(query)}`);
}

export function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
}

export function faceAddress(id) {
  return `faces/${id}.jpg`;
}

/** Return what holds now for faces that were fetched earlier. Any that has gone is left out. */
export function current(faces) {
  return post("faces", { faces: faces.map((face) => face.id) });
}

/** Have the server cut these faces now, so that they are ready when they are shown. */
export async function prepare(ids) {
  for (const id of ids) {
    await fetch(faceAddress(id), { method: "HEAD", priority: "low" }).catch(() => {});
  }
}
