// The machine's `status`, and who has a cursor in which note, kept up to date.

import { call, ignoreFailure } from "./api.js";
import { coalesced, Signal } from "./signal.js";
import { stream } from "./stream.js";

/**
 * @typedef {object} Peer
 * @property {string} name
 * @property {string} id
 * @property {boolean} connected
 * @property {"member" | "guest"} role
 * @property {boolean} owner Whether it lends notes to us.
 * @property {string | null} lastSeen
 * @property {number} unsent
 * @property {string} [detail]
 */
/**
 * @typedef {object} Status
 * @property {string} name
 * @property {boolean} paused
 * @property {Peer[]} peers
 * @property {{path: string, message: string}[]} problems
 * @property {number} heldDeletions
 * @property {number} review
 * @property {{name: string, address: string}[]} invitations
 * @property {{path: string, names: string[]}[]} editing
 */
/** @typedef {{name: string, note: string, ranges: import("./text.js").Span[]}} Cursor */

class Machine {
  /**
   * Null while the machine cannot be reached.
   * @type {Status | null}
   */
  status = null;
  /**
   * By editor and note.
   * @type {Map<string, Cursor>}
   */
  cursors = new Map();
  /** @type {Signal} */
  changed = new Signal();
  /** @type {Signal} */
  cursorsChanged = new Signal();

  constructor() {
    stream.changed.listen(() => {
      this.cursors.clear();
      this.cursorsChanged.send();
      this.status = null;
      this.changed.send();
      this.refresh();
    });
    stream.messages.listen((message) => {
      if (message.type === "changed") this.refresh();
      if (message.type !== "cursor") return;
      const key = JSON.stringify([message.editor, message.note]);
      if (message.ranges.length > 0) this.cursors.set(key, message);
      else this.cursors.delete(key);
      this.cursorsChanged.send();
    });
  }

  /** How many things wait for a person on the review screen. */
  get attentionCount() {
    const { status } = this;
    return status ? status.review + status.problems.length + Math.min(status.heldDeletions, 1) : 0;
  }

  refresh = coalesced(async () => {
    if (!stream.isOpen) return;
    /** @type {Status | undefined} */
    const status = await call("status").catch(ignoreFailure);
    if (!status || !stream.isOpen) return;
    // A held deletion and each conflict are problems too. Here they have their own cards.
    status.problems = status.problems.filter(
      ({ message }) => !/`notefolder (conflicts`\.|deletions undo` to \w+ them back\.)$/.test(message),
    );
    this.status = status;
    this.changed.send();
  }, 1000);
}

export const machine = new Machine();
