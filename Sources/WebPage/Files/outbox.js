// All drafts: those of this tab, each with its courier, and those that other tabs hold or have left behind.

import { Failure, post } from "./api.js";
import { cachedText } from "./cache.js";
import { catalog } from "./catalog.js";
import { Courier } from "./courier.js";
import { DraftFile, draftsChanged, storedDrafts } from "./draft-store.js";
import { excerptOf } from "./format.js";
import { coalesced, deadline, queue, Signal } from "./signal.js";
import { stream } from "./stream.js";

/**
 * @typedef {object} Unsent
 * @property {string} id The draft's.
 * @property {string} note
 * @property {string} title
 * @property {string} excerpt
 * @property {string} modified
 */

/** After a reload, the page before may hold its locks for a moment. */
const LOCK_WAIT_MILLIS = 500;
/** A tab that closes tells nobody, so drafts of other tabs are looked at this often. */
const SWEEP_MILLIS = 3000;
/** How long a newer text is waited for, where an older one is at hand. */
const READ_WAIT_MILLIS = 1500;

const newId = () => `draft-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;

class Outbox {
  /**
   * Sent when `unsent` may have changed.
   * @type {Signal}
   */
  changed = new Signal();
  /**
   * By draft id.
   * @type {Map<string, Courier>}
   */
  #couriers = new Map();
  /** @type {import("./draft-store.js").DraftHead[]} */
  #stored = [];
  /**
   * The notes that drafts have become, for addresses that still name the draft.
   * @type {Map<string, string>}
   */
  #became = new Map();
  #inOrder = queue();

  constructor() {
    draftsChanged.listen(this.sweep);
    stream.changed.listen(this.sweep);
    setInterval(() => this.#foreign().length > 0 && this.sweep(), SWEEP_MILLIS);
    const writeSpares = () => this.#couriers.forEach((courier) => courier.file.writeSpare());
    addEventListener("pagehide", writeSpares);
    document.addEventListener("visibilitychange", () => document.hidden && writeSpares());
    addEventListener("beforeunload", (event) => {
      writeSpares();
      if (this.#dirty().some((courier) => courier.file.hasFailed)) event.preventDefault();
    });
  }

  /** Whether this tab has something to send. */
  get isBusy() {
    return this.#dirty().length > 0;
  }

  /** @returns {Unsent[]} */
  get unsent() {
    const modified = new Date().toISOString();
    const own = this.#dirty().map(({ state: { id, note, title, text } }) => ({
      id,
      note,
      title,
      modified,
      excerpt: excerptOf(text),
    }));
    return [...own, ...this.#foreign()];
  }

  /**
   * Whether a note has unsent edits besides those in this tab's editor.
   * @param {string} note
   */
  hasOtherDraft(note) {
    return this.#foreign().some((head) => head.note === note);
  }

  /**
   * A draft of this tab's.
   * @param {string} id
   */
  stateOf(id) {
    return this.#couriers.get(id)?.state;
  }

  /**
   * Throws a draft away, unsent.
   * @param {string} id
   */
  discard(id) {
    return this.#inOrder(async () => {
      const file = this.#couriers.has(id) ? null : await DraftFile.adopt(id, LOCK_WAIT_MILLIS);
      const courier = file ? this.#employ(file) : this.#couriers.get(id);
      if (!courier) throw new Error("Another tab has this text. Discard it there, or close that tab first.");
      await courier.discard();
    });
  }

  /**
   * Starts a note, which the machine makes when it can.
   * @param {string} title
   * @param {string} directory
   */
  async create(title, directory) {
    const id = newId();
    const plan = { title, directory };
    const file = await DraftFile.create({ id, note: id, title, plan, on: "", trail: [], back: [], text: "" });
    await file.write();
    this.#employ(file);
    return id;
  }

  /**
   * Gives a note's courier to `use`, which must attach a view if it wants to keep it.
   * @param {string} id A note's, or a draft's.
   * @param {(courier: Courier) => void} use
   */
  async open(id, use) {
    const note = this.#became.get(id) ?? id;
    const matches = (/** @type {{id: string, note: string}} */ draft) =>
      draft.note === note || draft.id === note;
    /** @type {(file: DraftFile | null) => boolean} */
    const start = (file) => {
      const courier = file
        ? this.#employ(file)
        : [...this.#couriers.values()].find(({ state }) => matches(state));
      if (courier) use(courier);
      return courier !== undefined;
    };
    const hasDraft = await this.#inOrder(async () => {
      if (start(null)) return true;
      for (const head of (await storedDrafts()).filter(matches)) {
        if (start(await DraftFile.adopt(head.id, LOCK_WAIT_MILLIS))) return true;
      }
      return false;
    });
    if (hasDraft) return;
    const { version: on, content: text } = await this.#read(note);
    const title = catalog.notes.get(note)?.title ?? "Note";
    start(await DraftFile.create({ id: newId(), note, title, plan: null, on, trail: [], back: [], text }));
  }

  /** Lists the stored drafts, and sends those that no tab holds. */
  sweep = coalesced(() =>
    this.#inOrder(async () => {
      this.#stored = await storedDrafts();
      for (const { id } of stream.isOpen ? this.#foreign() : []) {
        const file = await DraftFile.adopt(id, 0);
        if (file) this.#employ(file);
      }
      this.changed.send();
    }),
  );

  /** @param {string} note @returns {Promise<import("./cache.js").NoteText>} */
  async #read(note) {
    if (note.startsWith("draft-")) {
      throw new Failure("This new note was started in another tab. Look for it there, or in the list.", 404);
    }
    const copy = await cachedText(note);
    if (copy && (!stream.isOpen || copy.version === catalog.notes.get(note)?.version)) return copy;
    try {
      return await post("read", { note }, copy && deadline(READ_WAIT_MILLIS));
    } catch (error) {
      if (copy) return copy;
      if (!(error instanceof Failure) || error.status !== 0) throw error;
      throw new Failure(
        "This browser has no copy of this note. It opens as soon as the machine can be reached.",
        0,
      );
    }
  }

  /** @param {DraftFile} file */
  #employ(file) {
    const { id } = file.state;
    const courier = new Courier(file, () => {
      this.#couriers.delete(id);
      this.#stored = this.#stored.filter((head) => head.id !== id);
      this.#became.set(id, file.state.note);
      this.changed.send();
    });
    this.#couriers.set(id, courier);
    courier.changed.listen(() => this.changed.send());
    courier.advance();
    this.changed.send();
    return courier;
  }

  #dirty() {
    return [...this.#couriers.values()].filter((courier) => courier.draft.isDirty);
  }

  #foreign() {
    return this.#stored.filter((head) => !this.#couriers.has(head.id));
  }
}

export const outbox = new Outbox();
