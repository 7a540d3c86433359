// Changes to a text. Offsets count UTF-16 units, as a text area does. Only `Position` counts Unicode scalars.

/** @typedef {{start: number, end: number, text: string}} Splice Replaces `start..<end` with `text`. */
/** @typedef {{line: number, character: number}} Position */
/** @typedef {{start: Position, end: Position}} Span */
/** @typedef {{range: Span, replacement: string}[]} Delta */

/** Long texts are compared a block at a time, which the engine does far faster than a loop. */
const BLOCK_UNITS = 2048;

/**
 * Whether `offset` is between the halves of a surrogate pair.
 * @type {(text: string, offset: number) => boolean}
 */
const splitsPair = (text, offset) => (text.codePointAt(offset - 1) ?? 0) > 0xffff;

/**
 * How much longer a splice makes the text.
 * @param {Splice} splice
 */
export const growth = (splice) => splice.text.length - (splice.end - splice.start);

/**
 * A note can hold neither NUL nor half a pair. The length stays.
 * @param {string} text
 */
export const wellFormed = (text) => text.replace(/[\0\p{Surrogate}]/gu, "\ufffd");

/**
 * A text area cannot hold CR. The length stays.
 * @param {string} text
 */
export const displayed = (text) => text.replaceAll("\r", "\n");

/**
 * The smallest splice that turns `before` into `after`, or null if they are equal.
 * @param {string} before
 * @param {string} after
 * @param {number} [caret] Where the caret is in `after`. It tells which "l" of "hello" was typed.
 * @returns {Splice | null}
 */
export function difference(before, after, caret = after.length) {
  if (before === after) return null;
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  for (const step of [BLOCK_UNITS, 1]) {
    while (head + step <= shorter && before.slice(head, head + step) === after.slice(head, head + step)) {
      head += step;
    }
  }
  /** @type {(text: string, count: number) => string} */
  const beforeTail = (text, count) => text.slice(text.length - tail - count, text.length - tail);
  for (const step of [BLOCK_UNITS, 1]) {
    while (head + tail + step <= shorter && beforeTail(before, step) === beforeTail(after, step)) {
      tail += step;
    }
  }
  if (head + tail === shorter) {
    while (head > 0 && after.length - tail > caret && beforeTail(before, 1) === beforeTail(after, 1)) {
      head -= 1;
      tail += 1;
    }
  }
  if (splitsPair(before, head) || splitsPair(after, head)) head -= 1;
  if (splitsPair(before, before.length - tail) || splitsPair(after, after.length - tail)) tail -= 1;
  return { start: head, end: before.length - tail, text: after.slice(head, after.length - tail) };
}

/** @param {string} text @param {Splice[]} splices In order, each with offsets into `text`. */
export function applied(text, splices) {
  let [result, done] = ["", 0];
  for (const splice of splices) {
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done);
}

/**
 * The splices that take `splices` back.
 * @param {string} text What they apply to.
 * @param {Splice[]} splices
 * @returns {Splice[]}
 */
export function inverted(text, splices) {
  let shift = 0;
  return splices.map((splice) => {
    const start = splice.start + shift;
    shift += growth(splice);
    return { start, end: start + splice.text.length, text: text.slice(splice.start, splice.end) };
  });
}

/**
 * Where an offset is after some splices. It stays ahead of text that is inserted exactly there.
 * @param {number} offset
 * @param {Splice[]} splices
 */
export function moved(offset, splices) {
  let shift = 0;
  for (const splice of splices) {
    if (offset <= splice.start) break;
    if (offset < splice.end) {
      return splice.start + shift + Math.min(offset - splice.start, splice.text.length);
    }
    shift += growth(splice);
  }
  return offset + shift;
}

/**
 * Extends a way back by one more change.
 * @param {Splice[]} back Leads from `text` to some earlier text.
 * @param {string} text
 * @param {Splice} change Is about to be applied to `text`.
 * @returns {Splice[]} Leads from the changed text to the same earlier one.
 */
export function extendedBack(back, text, change) {
  const touched = back.filter((splice) => splice.end >= change.start && splice.start <= change.end);
  const start = Math.min(change.start, touched[0]?.start ?? Infinity);
  const end = Math.max(change.end, touched[touched.length - 1]?.end ?? 0);
  /** @type {(splice: Splice, by: number) => Splice} */
  const shifted = (splice, by) => ({ start: splice.start + by, end: splice.end + by, text: splice.text });
  const earlier = applied(
    text.slice(start, end),
    touched.map((splice) => shifted(splice, -start)),
  );
  return [
    ...back.filter((splice) => splice.end < change.start),
    { start, end: end + growth(change), text: earlier },
    ...back.filter((splice) => splice.start > change.end).map((splice) => shifted(splice, growth(change))),
  ];
}

/** Converts between offsets and positions. Asking in rising order takes one pass over the text in all. */
export class Ruler {
  #text;
  #line = 0;
  #lineStart = 0;

  /** @param {string} text */
  constructor(text) {
    this.#text = text;
  }

  /** @param {number} offset @returns {Position} */
  position(offset) {
    if (offset < this.#lineStart) [this.#line, this.#lineStart] = [0, 0];
    while (this.#lineEnd() < Math.min(offset, this.#text.length)) this.#nextLine();
    let character = 0;
    for (let at = this.#lineStart; at < offset; at += 1) {
      if (!splitsPair(this.#text, at)) character += 1;
    }
    return { line: this.#line, character };
  }

  /**
   * A position past the end of its line, or of the text, means that end.
   * @param {Position} position
   */
  offset({ line, character }) {
    if (line < this.#line) [this.#line, this.#lineStart] = [0, 0];
    while (this.#line < line && this.#lineEnd() < this.#text.length) this.#nextLine();
    const end = this.#lineEnd();
    let at = this.#line < line ? end : this.#lineStart;
    for (let left = character; left > 0 && at < end; left -= 1) at += splitsPair(this.#text, at + 1) ? 2 : 1;
    return at;
  }

  #lineEnd() {
    const found = this.#text.indexOf("\n", this.#lineStart);
    return found < 0 ? this.#text.length : found;
  }

  #nextLine() {
    this.#lineStart = this.#lineEnd() + 1;
    this.#line += 1;
  }
}

/** @param {string} text What the splices apply to. @param {Splice[]} splices @returns {Delta} */
export function deltaOf(text, splices) {
  const ruler = new Ruler(text);
  return splices.map((splice) => ({
    range: { start: ruler.position(splice.start), end: ruler.position(splice.end) },
    replacement: splice.text,
  }));
}

/** @param {string} text What the delta applies to. @param {Delta} delta @returns {Splice[]} */
export function splicesOf(text, delta) {
  const ruler = new Ruler(text);
  return delta
    .map(({ range, replacement }) => ({
      start: ruler.offset(range.start),
      end: ruler.offset(range.end),
      text: replacement,
    }))
    .sort((one, other) => one.start - other.start || one.end - other.end);
}
