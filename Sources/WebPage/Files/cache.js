// Copies of the notes' texts, for reading and searching offline. They are fetched in the background.

import { ignoreFailure, isRefusal, isSignedIn, post } from "./api.js";
import { catalog } from "./catalog.js";
import { CACHE_STORES, changeCache, get, getAll, transact } from "./database.js";
import { coalesced, pause, Signal } from "./signal.js";
import { stream } from "./stream.js";

/** @typedef {{id: string, version: string, content: string}} NoteText */
/** @typedef {{id: string, version: string, size: number, openedMillis: number}} Size */

export const MOST_NOTES = 2000;
export const MOST_CHARACTERS = 20_000_000;
/** This many of the notes that were opened here are kept ahead of the newest. */
const MOST_OPENED = 50;
/** The rest after fetching a note grows with its size, so that syncing and typing come first. */
const restMillis = (/** @type {number} */ size) => 40 + size / 200;

/**
 * Sent when the number of copies may have changed.
 * @type {Signal}
 */
export const cacheChanged = new Signal();

/** The note in the editor, whose copy the editor keeps up to date. */
let openNote = "";
let isFull = false;

/** @param {string} id Empty for none. */
export function setOpenNote(id) {
  openNote = id;
}

/** @param {string} id @returns {Promise<NoteText | undefined>} */
export const cachedText = (id) => get("texts", id);

export const cachedCount = async () => (await getAll("sizes")).length;

/** @param {NoteText} text @param {number} openedMillis When it was last in the editor, or 0. */
export async function cacheText({ id, version, content }, openedMillis) {
  if (!isSignedIn()) return;
  catalog.setExcerpt(id, version, content);
  const isStored = await changeCache(({ texts, sizes }) => {
    texts.put({ id, version, content }, id);
    sizes.put({ id, version, size: content.length, openedMillis }, id);
  });
  isFull ||= !isStored;
  cacheChanged.send();
}

/** Gives the copies' room to drafts, and fetches no more until the page is loaded again. */
export function makeRoom() {
  isFull = true;
  return changeCache(({ texts, sizes }) => [texts.clear(), sizes.clear()]);
}

export const clearCache = () => changeCache((stores) => CACHE_STORES.map((name) => stores[name].clear()));

/** @param {(text: NoteText) => void} visit */
export function forEachCachedText(visit) {
  return transact(["texts"], "readonly", ({ texts }) => {
    const request = texts.openCursor();
    request.onsuccess = () => {
      if (request.result) visit(request.result.value);
      request.result?.continue();
    };
  }).catch(() => {});
}

const mayFetch = () => stream.isOpen && catalog.isComplete && !document.hidden && !isFull;

/** @param {string[]} ids */
async function evict(ids) {
  if (ids.length === 0) return;
  await changeCache(({ texts, sizes }) => ids.map((id) => [texts.delete(id), sizes.delete(id)]));
  cacheChanged.send();
}

/** Goes through the notes once, fetching those within the budget and dropping the rest. */
async function refresh() {
  /** @type {Size[]} */
  const sizes = await getAll("sizes");
  if (!catalog.isComplete) return;
  const held = new Map(sizes.map((size) => [size.id, size]));
  const opened = sizes
    .filter(({ id, openedMillis }) => openedMillis > 0 && catalog.notes.has(id))
    .sort((one, other) => other.openedMillis - one.openedMillis)
    .slice(0, MOST_OPENED);
  const wanted = new Set(
    [...new Set([...opened, ...catalog.sorted].map(({ id }) => id))].slice(0, MOST_NOTES),
  );
  await evict([...held.keys()].filter((id) => !wanted.has(id) && id !== openNote));
  let room = MOST_CHARACTERS;
  for (const id of wanted) {
    if (room <= 0) break;
    if (!mayFetch()) return;
    const [note, copy] = [catalog.notes.get(id), held.get(id)];
    let size = copy?.size ?? 0;
    if (note && note.version !== copy?.version && id !== openNote) {
      /** @type {NoteText | null} */
      const text = await post("read", { note: id }).catch((error) =>
        isRefusal(error) ? null : Promise.reject(error),
      );
      if (text && id !== openNote) await cacheText(text, copy?.openedMillis ?? 0);
      size = text?.content.length ?? size;
      await pause(restMillis(size));
    }
    room -= size;
    wanted.delete(id);
  }
  await evict([...wanted].filter((id) => held.has(id) && id !== openNote));
}

const refreshSoon = coalesced(async () => {
  await pause(500);
  await refresh().catch(ignoreFailure);
}, 1500);

catalog.changed.listen(() => catalog.isComplete && refreshSoon());
document.addEventListener("visibilitychange", () => mayFetch() && refreshSoon());
