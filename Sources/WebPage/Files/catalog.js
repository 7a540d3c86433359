// The list of notes: live from the stream, and from this browser's copy until that has arrived.

import { call, ignoreFailure, isSignedIn } from "./api.js";
import { changeCache, get } from "./database.js";
import { excerptOf } from "./format.js";
import { coalesced, pause, Signal } from "./signal.js";
import { stream } from "./stream.js";

/**
 * @typedef {object} Note
 * @property {string} id
 * @property {string} path
 * @property {string} title
 * @property {string} modified
 * @property {string} version
 * @property {string} [owner] Who shares it with us.
 * @property {boolean} [readOnly]
 * @property {boolean} [inSubfolder] Whether its owner shares a whole folder with us.
 * @property {boolean} [lent] Whether we share it with somebody.
 * @property {{text: string, version: string}} [excerpt]
 */

const EXCERPTS_PER_CALL = 50;

class Catalog {
  /** @type {Map<string, Note>} */
  notes = new Map();
  /** Whether the present stream has listed every note. */
  isComplete = false;
  /**
   * Sent when notes come, go or change.
   * @type {Signal}
   */
  changed = new Signal();
  /** @type {Signal} */
  excerptsChanged = new Signal();

  /** @type {Note[] | null} */
  #sorted = null;
  /**
   * The notes that the present stream has named, while the list is still arriving.
   * @type {Set<string>}
   */
  #named = new Set();
  /** @type {string[]} */
  #inView = [];

  constructor() {
    stream.changed.listen(() => {
      this.isComplete = false;
      this.#named.clear();
    });
    stream.messages.listen((message) => message.type === "notes" && this.#take(message));
  }

  /** Newest first. */
  get sorted() {
    /** @type {(one: string, other: string) => number} */
    const order = (one, other) => (one < other ? -1 : Number(one > other));
    this.#sorted ??= [...this.notes.values()].sort(
      (one, other) => order(other.modified, one.modified) || order(one.path, other.path),
    );
    return this.#sorted;
  }

  /** Adds the notes that were listed on the last visit. */
  async load() {
    /** @type {Note[]} */
    const kept = (await get("list", "notes")) ?? [];
    if (!isSignedIn()) return;
    for (const note of kept) {
      const listed = this.notes.get(note.id);
      if (listed) listed.excerpt ??= note.excerpt;
      else if (!this.isComplete) this.notes.set(note.id, note);
    }
    this.#announce();
  }

  clear() {
    this.notes.clear();
    this.#announce();
  }

  /**
   * Lists a note that was just made, ahead of the stream.
   * @param {Note} note
   */
  expect(note) {
    if (this.notes.has(note.id)) return;
    this.notes.set(note.id, note);
    this.#announce();
    this.#store();
  }

  /**
   * Has the excerpts of these notes brought up to date, in place of those asked for before.
   * @param {string[]} ids
   */
  wantExcerpts(ids) {
    this.#inView = ids;
    if (this.#lackingExcerpts().length > 0) this.#fetchExcerpts();
  }

  /** @param {string} id @param {string} version @param {string} text The note's text, or its start. */
  setExcerpt(id, version, text) {
    const note = this.notes.get(id);
    if (!note) return;
    // A first line that only repeats the title would waste the room.
    const [excerpt, lead] = [excerptOf(text), `${note.title} `];
    const isHeading = /^\s*# /.test(text) && excerpt.toLowerCase().startsWith(lead.toLowerCase());
    note.excerpt = { version, text: isHeading ? excerpt.slice(lead.length) : excerpt };
    this.excerptsChanged.send();
    this.#store();
  }

  /** @param {{notes: Note[], gone: string[], complete: boolean}} message */
  #take({ notes, gone, complete }) {
    for (const note of notes) {
      note.excerpt = this.notes.get(note.id)?.excerpt;
      this.notes.set(note.id, note);
      if (!this.isComplete) this.#named.add(note.id);
    }
    for (const id of gone ?? []) this.notes.delete(id);
    if (complete && !this.isComplete) {
      for (const id of this.notes.keys()) if (!this.#named.has(id)) this.notes.delete(id);
      this.isComplete = true;
    }
    this.#announce();
    if (complete) this.#store();
  }

  #announce() {
    this.#sorted = null;
    this.changed.send();
  }

  #lackingExcerpts() {
    return this.#inView
      .flatMap((id) => this.notes.get(id) ?? [])
      .filter((note) => note.excerpt?.version !== note.version)
      .slice(0, EXCERPTS_PER_CALL);
  }

  #fetchExcerpts = coalesced(async () => {
    const versions = new Map(this.#lackingExcerpts().map((note) => [note.id, note.version]));
    if (versions.size === 0 || !stream.isOpen) return;
    try {
      /** @type {{excerpts: {id: string, text: string}[]}} */
      const { excerpts } = await call("excerpts", { notes: [...versions.keys()] });
      // After very large notes the machine leaves the rest out. The list asks for those when it redraws.
      for (const { id, text } of excerpts) this.setExcerpt(id, versions.get(id) ?? "", text);
    } catch (error) {
      ignoreFailure(error);
    }
  }, 150);

  /** The list is stored whole, so the longer it is, the less often. */
  #store = coalesced(async () => {
    if (isSignedIn()) await changeCache(({ list }) => list.put(this.sorted, "notes"));
    await pause(200 + this.notes.size);
  });
}

export const catalog = new Catalog();

/**
 * Whether new notes can go into the note's folder. Beside a note that is shared alone, they cannot.
 * @param {Note} note
 */
export const takesNeighbours = (note) => !note.owner || Boolean(note.inSubfolder && !note.readOnly);
