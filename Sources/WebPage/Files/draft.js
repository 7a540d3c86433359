// What this browser knows about a note that is being edited. There is no I/O here.
//
// `on` is a version that the machine has on disk. The `trail` is every step since then that the machine may
// know of, and leads to the *known* text. `text` is that plus the typing that no request has carried yet, and
// `back` leads from `text` to the known text. Typing joins the trail before it is sent, so whichever answers
// are lost, the machine can tell from the trail what it has, and saves the rest exactly once.

import { applied, deltaOf, difference, extendedBack, inverted, splicesOf } from "./text.js";

/** @typedef {import("./text.js").Splice} Splice */
/** @typedef {import("./text.js").Delta} Delta */
/** @typedef {{delta: Delta, version?: string}} Step Only the machine's steps have a version. */
/** @typedef {{revision: number, version: string, delta?: Delta}} News An edit; without a delta, a receipt. */
/**
 * @typedef {object} Plan A note that the machine has yet to make.
 * @property {string} title
 * @property {string} directory
 * @property {boolean} [wasAsked] Whether a request for it may have arrived.
 */
/**
 * @typedef {object} DraftState All that must outlast the tab.
 * @property {string} id
 * @property {string} note The note's id. Until there is one, the draft's own.
 * @property {string} title
 * @property {Plan | null} plan
 * @property {string} on
 * @property {Step[]} trail
 * @property {Splice[]} back
 * @property {string} text
 */

export class Draft {
  /** How many edits each side has made since the note was opened live. */
  #counts = { sent: 0, applied: 0 };
  /** @type {News[]} */
  #waiting = [];

  /** @param {DraftState} state */
  constructor(state) {
    this.state = state;
  }

  get hasUnsentTyping() {
    return this.state.back.length > 0;
  }

  /** Whether there is anything here that the machine is not known to have on disk. */
  get isDirty() {
    return this.hasUnsentTyping || this.state.plan !== null || this.state.trail.some((step) => !step.version);
  }

  /** @param {Splice} splice */
  type(splice) {
    const { state } = this;
    state.back = extendedBack(state.back, state.text, splice);
    state.text = applied(state.text, [splice]);
    this.#waiting = [];
  }

  /** Starts the counts for a new live buffer, or forgets one that has ended. */
  resetLive() {
    this.#counts = { sent: 0, applied: 0 };
    this.#waiting = [];
  }

  /** Moves the unsent typing to the trail, and returns it as a live edit. */
  takeEdit() {
    this.#counts.sent += 1;
    return { revision: this.#counts.applied, delta: this.#extendTrail() };
  }

  /** Moves the unsent typing to the trail, and returns the request that saves everything. */
  takeSave() {
    if (this.hasUnsentTyping) this.#extendTrail();
    const { note, on, trail, text } = this.state;
    return { note, on, trail, content: text };
  }

  /**
   * The text of the last `takeSave` is on disk.
   * @param {string} version
   */
  saved(version) {
    this.state.on = version;
    this.state.trail = [];
  }

  /**
   * Queues news, unless typing has overtaken it: the machine then sends it again.
   * @param {News} news
   */
  receive(news) {
    if (news.revision === this.#counts.sent && !this.hasUnsentTyping) this.#waiting.push(news);
  }

  /**
   * Takes in the queued news, in order.
   * @param {boolean} mayChangeText False during composition, which a change to the text would break.
   * @returns {Splice[][]} The changes that were made to the text.
   */
  catchUp(mayChangeText) {
    const { state } = this;
    const changes = [];
    while (this.#waiting.length > 0 && (mayChangeText || !this.#waiting[0].delta)) {
      const [{ delta, version }] = this.#waiting.splice(0, 1);
      if (delta) {
        const splices = splicesOf(state.text, delta);
        state.text = applied(state.text, splices);
        state.trail.push({ delta, version });
        this.#counts.applied += 1;
        changes.push(splices);
      } else {
        this.saved(version);
      }
    }
    return changes;
  }

  /**
   * Replaces the text of a draft that is not dirty.
   * @param {string} version
   * @param {string} content
   * @returns {Splice[]} The change to the text.
   */
  replace(version, content) {
    const splice = difference(this.state.text, content);
    this.state.text = content;
    this.saved(version);
    return splice ? [splice] : [];
  }

  /**
   * Gives up on the note: the whole text is to go into a new one.
   * @param {Plan} plan
   */
  replan(plan) {
    const { state } = this;
    const back = [{ start: 0, end: state.text.length, text: "" }];
    Object.assign(state, { note: state.id, title: plan.title, plan, on: "", trail: [], back });
  }

  /**
   * The planned note exists. Whatever somebody has put into it already stays, after our text.
   * @param {string} version
   * @param {string} content
   * @returns {Splice[]} The change to the text.
   */
  created(version, content) {
    const { state } = this;
    const end = state.text.length;
    state.plan = null;
    state.text += content;
    this.saved(version);
    return content ? [{ start: end, end, text: content }] : [];
  }

  #extendTrail() {
    const { state } = this;
    const delta = deltaOf(applied(state.text, state.back), inverted(state.text, state.back));
    state.trail.push({ delta });
    state.back = [];
    return delta;
  }
}
