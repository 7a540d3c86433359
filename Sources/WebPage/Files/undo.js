// Undo for one person's typing. A text area's own is lost whenever a script changes the text, as each edit
// from another machine does. This one moves with those edits, and never takes one of them back.

import { applied, extendedBack, growth, inverted } from "./text.js";

/** @typedef {import("./text.js").Splice} Splice */

const MOST_STEPS = 200;
/** Typing that goes on in one place, without a pause this long, is one step. */
const PAUSE_MILLIS = 1000;

/**
 * Moves a stack of steps over somebody else's change. A step that overlaps the change is dropped.
 * @param {Splice[]} stack The last applies to the present text, and each other to what the next one leaves.
 * @param {Splice} change
 */
function rebased(stack, change) {
  let { start, end } = change;
  const kept = [];
  let shift = growth(change);
  for (const step of [...stack].reverse()) {
    if (start >= step.end) {
      kept.push(step);
      start += growth(step);
      end += growth(step);
    } else if (end <= step.start) {
      kept.push({ start: step.start + shift, end: step.end + shift, text: step.text });
    } else {
      // For the older steps, this one now counts as part of the other person's change.
      start = Math.min(start, step.start);
      end = Math.max(end, step.end) + growth(step);
      shift -= growth(step);
    }
  }
  return kept.reverse();
}

export class UndoHistory {
  /** @type {{undo: Splice[], redo: Splice[]}} */
  #stacks = { undo: [], redo: [] };
  #typedMillis = -Infinity;

  /**
   * @param {string} text Before the change.
   * @param {Splice} change
   * @param {number | null} nowMillis Null for a change that is a step by itself.
   */
  typed(text, change, nowMillis) {
    const { undo } = this.#stacks;
    const goesOn = nowMillis !== null && nowMillis - this.#typedMillis < PAUSE_MILLIS && undo.length > 0;
    const joined = goesOn ? extendedBack(undo.slice(-1), text, change) : [];
    if (joined.length === 1) undo[undo.length - 1] = joined[0];
    else undo.push(...inverted(text, [change]));
    if (undo.length > MOST_STEPS) undo.shift();
    this.#stacks.redo = [];
    this.#typedMillis = nowMillis ?? -Infinity;
  }

  /**
   * Somebody else has changed the text.
   * @param {Splice[]} splices
   */
  follow(splices) {
    for (const splice of [...splices].reverse()) {
      this.#stacks = { undo: rebased(this.#stacks.undo, splice), redo: rebased(this.#stacks.redo, splice) };
    }
  }

  /**
   * The change that undoes or redoes one step. The caller must apply it.
   * @param {"undo" | "redo"} direction
   * @param {string} text
   * @returns {Splice | null}
   */
  take(direction, text) {
    const step = this.#stacks[direction].pop();
    if (!step) return null;
    if (applied(text, [step]) === text) return this.take(direction, text);
    this.#stacks[direction === "undo" ? "redo" : "undo"].push(...inverted(text, [step]));
    this.#typedMillis = -Infinity;
    return step;
  }
}
