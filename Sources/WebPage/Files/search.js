// Search as you type. Titles and paths are matched here at once; texts by the machine, or offline in the
// copies.

import { call, ignoreFailure } from "./api.js";
import { forEachCachedText } from "./cache.js";
import { catalog } from "./catalog.js";
import { readDraft } from "./draft-store.js";
import { excerptOf } from "./format.js";
import { outbox } from "./outbox.js";
import { folded } from "./paths.js";
import { coalesced, Signal } from "./signal.js";
import { stream } from "./stream.js";

/** How much of a long line is shown ahead of the word that was found. */
const LEAD_UNITS = 24;

class Search {
  /** @type {string[]} */
  words = [];
  /**
   * "partial" means that the machine found more lines than it lists.
   * @type {"all" | "partial" | "copies"}
   */
  reach = "all";
  isPending = false;
  /** @type {Signal} */
  changed = new Signal();
  /**
   * A line that holds all the words, by note id.
   * @type {Map<string, string>}
   */
  #lines = new Map();

  constructor() {
    const again = coalesced(() => (this.words.length > 0 ? this.#run() : undefined), 1000);
    catalog.changed.listen(again);
    stream.changed.listen(again);
  }

  /** @param {string} query Quotes make a phrase one word. */
  set(query) {
    this.words = (folded(query).match(/"[^"]+"?|[^\s"]+/g) ?? []).map((word) => word.replaceAll('"', ""));
    // What was found for the last words stays, where it still fits, so the list does not flicker.
    this.#lines = new Map(
      [...this.#lines].filter(([, line]) => this.words.length > 0 && this.#holdsAll(line)),
    );
    this.isPending = this.words.length > 0;
    this.changed.send();
    this.#run();
  }

  /** @param {{id: string, title: string, path: string}} note */
  finds(note) {
    return (
      this.words.length === 0 || this.#lines.has(note.id) || this.#holdsAll(`${note.title} ${note.path}`)
    );
  }

  /**
   * The line that was found in a note, from near the first word on.
   * @param {string} id
   */
  excerpt(id) {
    const line = this.#lines.get(id);
    if (line === undefined) return undefined;
    const start = folded(line).indexOf(this.words[0]) - LEAD_UNITS;
    return start > 0 ? `…${excerptOf(line.slice(start).replace(/^\S{0,12}\s/, ""))}` : excerptOf(line);
  }

  /** @param {string} text */
  #holdsAll(text) {
    const plain = folded(text);
    return this.words.every((word) => plain.includes(word));
  }

  #run = coalesced(async () => {
    const { words } = this;
    if (words.length === 0) return;
    /** @type {Map<string, string>} */
    const lines = new Map();
    /** @type {(id: string, text: string) => void} */
    const scan = (id, text) => {
      const line = this.#holdsAll(text) && text.split("\n").find((each) => this.#holdsAll(each));
      if (line) lines.set(id, line);
    };
    /** @type {{matches: {path: string, text: string}[], more: boolean} | undefined} */
    const found = stream.isOpen ? await call("search", { words }).catch(ignoreFailure) : undefined;
    if (found) {
      const ids = new Map(catalog.sorted.map((note) => [note.path, note.id]));
      for (const { path, text } of found.matches.reverse()) lines.set(ids.get(path) ?? "", text);
    } else {
      await forEachCachedText(({ id, content }) => scan(id, content));
    }
    for (const { id, note } of outbox.unsent) scan(note, (await readDraft(id))?.text ?? "");
    if (words !== this.words) return;
    this.#lines = lines;
    this.reach = found ? (found.more ? "partial" : "all") : "copies";
    this.isPending = false;
    this.changed.send();
  }, 100);
}

export const search = new Search();
