// Keeps drafts across reloads and closed tabs.
//
// A draft is written to IndexedDB as it changes. That takes a moment and can fail, so if the tab is hidden or
// closed first, or the write fails, a whole copy goes to localStorage, which is immediate. Of the two, the
// one with the higher serial number counts. Only the tab that holds a draft's lock may change or send it.

import { makeRoom } from "./cache.js";
import { DRAFT_STORES, getAll, transact } from "./database.js";
import { excerptOf } from "./format.js";
import { coalesced, deadline, Signal } from "./signal.js";
import { applied, difference } from "./text.js";

/** @typedef {import("./draft.js").DraftState} DraftState */
/** @typedef {Omit<DraftState, "text"> & {serial: number, modified: string, excerpt: string}} DraftHead */

const SPARE_PREFIX = "draft:";
/** A text is written again only when it differs by more than this, so a key in a long note costs little. */
const LONGEST_PATCH_UNITS = 16_384;

/**
 * Sent when any tab has stored a new draft, or removed one.
 * @type {Signal}
 */
export const draftsChanged = new Signal();

const otherTabs = new BroadcastChannel("drafts");
otherTabs.onmessage = () => draftsChanged.send();

function announce() {
  otherTabs.postMessage(null);
  draftsChanged.send();
}

/** @returns {(DraftHead & DraftState)[]} */
function spares() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(SPARE_PREFIX));
    return keys.flatMap((key) => JSON.parse(localStorage.getItem(key) ?? "[]"));
  } catch {
    return [];
  }
}

/**
 * The drafts of all tabs, open and closed, newest first.
 * @returns {Promise<DraftHead[]>}
 */
export async function storedDrafts() {
  const heads = [...(await getAll("drafts")), ...spares()].sort((one, other) => one.serial - other.serial);
  const latest = new Map(heads.map((head) => [head.id, head]));
  return [...latest.values()].sort((one, other) => other.modified.localeCompare(one.modified));
}

/** @param {string} id @returns {Promise<(DraftHead & DraftState) | undefined>} */
export async function readDraft(id) {
  const spare = spares().find((draft) => draft.id === id);
  const [head, text] = await transact(DRAFT_STORES, "readonly", ({ drafts, draftTexts }) => [
    drafts.get(id),
    draftTexts.get(id),
  ]).then(
    (requests) => requests.map((request) => request.result),
    () => [],
  );
  if (!head || (spare && spare.serial > head.serial)) return spare;
  return { ...head, text: applied(text, head.patch) };
}

/**
 * Takes a draft's lock, which the browser frees if the tab goes.
 * @param {string} id
 * @param {number} waitMillis
 * @returns {Promise<(() => void) | null>} What frees it, or null if another tab has it.
 */
function lock(id, waitMillis) {
  // Without locks two tabs may send one draft, and its trail keeps that from doubling what was sent before.
  if (!navigator.locks) return Promise.resolve(() => {});
  return new Promise((resolve) => {
    const options = waitMillis > 0 ? { signal: deadline(waitMillis) } : { ifAvailable: true };
    navigator.locks
      .request(`draft:${id}`, options, (held) =>
        held ? new Promise((free) => resolve(() => free(null))) : resolve(null),
      )
      .catch((error) => resolve(error.name === "AbortError" ? null : () => {}));
  });
}

/** The stored form of one draft, for the tab that holds it. */
export class DraftFile {
  /** Whether the last write failed everywhere, so that the draft is only in this tab's memory. */
  hasFailed = false;
  /** Frees the lock. */
  release;
  #state;
  #serial;
  #storedSerial;
  #exists;
  /**
   * What `draftTexts` holds, if that is known.
   * @type {string | null}
   */
  #storedText = null;

  /** @param {DraftState} state @param {number} serial 0 for a new draft. @param {() => void} release */
  constructor(state, serial, release) {
    this.#state = state;
    this.#serial = serial;
    this.#storedSerial = serial;
    this.#exists = serial > 0;
    this.release = release;
  }

  /** @param {DraftState} state */
  static async create(state) {
    return new DraftFile(state, 0, (await lock(state.id, 0)) ?? (() => {}));
  }

  /**
   * Takes over a stored draft, unless it is gone or another tab has it.
   * @param {string} id
   * @param {number} waitMillis
   */
  static async adopt(id, waitMillis) {
    const release = await lock(id, waitMillis);
    const found = release && (await readDraft(id));
    if (!release || !found) {
      release?.();
      return null;
    }
    const { note, title, plan, on, trail, back, text, serial } = found;
    return new DraftFile({ id, note, title, plan, on, trail, back, text }, serial, release);
  }

  get state() {
    return this.#state;
  }

  /** Stores the draft as it is now. Never fails: see `hasFailed`. */
  write() {
    this.#serial += 1;
    this.#exists = true;
    return this.#flush();
  }

  async remove() {
    if (!this.#exists) return;
    this.#serial += 1;
    this.#exists = false;
    await this.#flush();
  }

  /** Stores at once whatever IndexedDB has yet to confirm. */
  writeSpare() {
    if (!this.#exists || this.#storedSerial === this.#serial) return;
    try {
      localStorage.setItem(
        SPARE_PREFIX + this.#state.id,
        JSON.stringify({ ...this.#head(), ...this.#state }),
      );
      this.hasFailed = false;
    } catch {
      this.hasFailed = true;
    }
  }

  /** @returns {DraftHead} */
  #head() {
    const { text, ...rest } = this.#state;
    return { ...rest, serial: this.#serial, modified: new Date().toISOString(), excerpt: excerptOf(text) };
  }

  #flush = coalesced(async () => {
    if (this.#storedSerial === this.#serial) return;
    const [wasNew, serial] = [this.#storedText === null, this.#serial];
    const isStored = await this.#commit()
      .catch(async (error) => {
        if (error?.name === "QuotaExceededError") await makeRoom();
        await this.#commit();
      })
      .then(
        () => true,
        () => false,
      );
    if (isStored) this.hasFailed = false;
    else this.writeSpare();
    if (serial === this.#serial && (isStored || !this.#exists)) this.#removeSpare();
    if (wasNew || !this.#exists) announce();
  });

  async #commit() {
    const { id } = this.#state;
    [this.#storedSerial, this.#storedText] = await transact(DRAFT_STORES, "readwrite", (stores) => {
      if (!this.#exists) {
        for (const name of DRAFT_STORES) stores[name].delete(id);
        return /** @type {const} */ ([this.#serial, null]);
      }
      const { text } = this.#state;
      const change = difference(this.#storedText ?? text, text);
      const isRewritten = this.#storedText === null || (change?.text.length ?? 0) > LONGEST_PATCH_UNITS;
      if (isRewritten) stores.draftTexts.put(text, id);
      stores.drafts.put({ ...this.#head(), patch: change && !isRewritten ? [change] : [] }, id);
      return /** @type {const} */ ([this.#serial, isRewritten ? text : this.#storedText]);
    });
  }

  #removeSpare() {
    try {
      localStorage.removeItem(SPARE_PREFIX + this.#state.id);
    } catch {
      // Where storage is forbidden, none was written.
    }
  }
}
