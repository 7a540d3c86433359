// The text area of a note. It reports typing to the courier, and takes others' edits without disturbing the
// caret, the selection, the scroll position or composition.

import { fill, h } from "./dom.js";
import { applied, difference, displayed, moved, Ruler, wellFormed } from "./text.js";
import { UndoHistory } from "./undo.js";

/** @typedef {import("./text.js").Splice} Splice */

/** Finding where an offset is on the screen lays the text out again, which is too slow beyond this length. */
const LONGEST_MEASURED_UNITS = 100_000;

/**
 * Whether an event has the system's key for shortcuts.
 * @param {KeyboardEvent} event
 */
export const hasCommandKey = (event) =>
  !event.altKey && (/Mac|iPhone|iPad/.test(navigator.userAgent) ? event.metaKey : event.ctrlKey);

export class Editor {
  field = h("textarea", { "aria-label": "Note text", placeholder: "Start writing", dir: "auto" });
  /** Lies behind the field with the same layout, to measure the text and to draw others' carets. */
  #mirror = h("div", { class: "mirror", "aria-hidden": "true", dir: "auto" });
  element = h("div", { class: "editor" }, this.#mirror, this.field);
  isComposing = false;

  #courier;
  /** The field's value when it was last looked at. It has the draft's length, but see `displayed`. */
  #shown;
  #history = new UndoHistory();
  /** @type {{name: string, offset: number}[]} */
  #carets = [];

  /** @param {import("./courier.js").Courier} courier @param {AbortSignal} until */
  constructor(courier, until) {
    const { field } = this;
    this.#courier = courier;
    this.#shown = displayed(courier.state.text);
    field.value = this.#shown;
    field.setSelectionRange(0, 0);
    // On a long note the browser's spelling check costs more than all else.
    field.spellcheck = this.#shown.length < LONGEST_MEASURED_UNITS;

    const endComposition = () => {
      this.#takeInput();
      this.isComposing = false;
      // Some browsers put the composed text in only after this event.
      setTimeout(() => until.aborted || courier.compositionEnded());
    };
    field.addEventListener("input", () => this.#takeInput(), { signal: until });
    field.addEventListener("compositionstart", () => (this.isComposing = true));
    field.addEventListener("compositionend", endComposition, { signal: until });
    field.addEventListener("blur", () => this.isComposing && endComposition(), { signal: until });
    field.addEventListener("beforeinput", (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      this.step(event.inputType === "historyUndo" ? "undo" : "redo");
    });
    field.addEventListener("keydown", (event) => {
      const key = event.key.toLowerCase();
      if (!hasCommandKey(event) || event.isComposing || (key !== "z" && key !== "y")) return;
      event.preventDefault();
      this.step(key === "y" || event.shiftKey ? "redo" : "undo");
    });
    field.addEventListener("scroll", () => (this.#mirror.scrollTop = field.scrollTop), { passive: true });
    document.addEventListener(
      "selectionchange",
      () => document.activeElement === field && courier.cursorMoved(),
      {
        signal: until,
      },
    );
    new ResizeObserver(() => this.#drawCarets()).observe(field);
  }

  selection() {
    const { selectionStart: start, selectionEnd: end, selectionDirection: direction } = this.field;
    return direction === "backward" ? [end, start] : [start, end];
  }

  /**
   * Shows changes that the draft has already.
   * @param {Splice[]} splices
   */
  follow(splices) {
    if (splices.length === 0) return;
    const { field } = this;
    const { selectionStart: start, selectionEnd: end, selectionDirection: direction, scrollTop } = field;
    const above = scrollTop > 0 ? splices.filter((splice) => this.#topOf(splice.end) < scrollTop) : [];
    let scrolled = scrollTop;
    // From the last to the first, so that the offsets hold. What lies above the view must not push it.
    for (const splice of [...splices].reverse()) {
      const height = above.includes(splice) ? field.scrollHeight : 0;
      field.setRangeText(displayed(splice.text), splice.start, splice.end);
      if (height > 0) scrolled += field.scrollHeight - height;
    }
    // A selection does not grow by what is inserted at its start.
    const newStart =
      start < end ? Math.max(moved(start + 1, splices) - 1, moved(start, splices)) : moved(start, splices);
    field.setSelectionRange(newStart, moved(end, splices), direction);
    field.scrollTop = scrolled;
    this.#shown = field.value;
    this.#history.follow(splices);
    this.#moveCarets(splices);
  }

  /**
   * Changes the text as if the person had typed.
   * @param {Splice} splice
   */
  edit(splice) {
    this.#settle();
    this.#history.typed(this.#courier.state.text, splice, null);
    this.#put(splice);
  }

  /**
   * Puts text on a line of its own, after the selection.
   * @param {string} text
   */
  insertLine(text) {
    this.#settle();
    const at = this.field.selectionEnd;
    const lead = at === 0 || this.#shown[at - 1] === "\n" ? "" : "\n";
    this.edit({ start: at, end: at, text: `${lead}${text}\n` });
  }

  /** @param {"undo" | "redo"} direction */
  step(direction) {
    if (this.field.readOnly) return;
    this.#settle();
    const splice = this.#history.take(direction, this.#courier.state.text);
    if (!splice) return;
    this.#put(splice);
    const top = this.#topOf(splice.start);
    const { scrollTop, clientHeight } = this.field;
    if (top < scrollTop || top > scrollTop + clientHeight) this.field.scrollTop = top - clientHeight / 2;
  }

  /** @param {import("./status.js").Cursor[]} cursors */
  showCursors(cursors) {
    const ruler = new Ruler(this.#shown.length > LONGEST_MEASURED_UNITS ? "" : this.#courier.state.text);
    this.#carets = cursors.map(({ name, ranges }) => ({ name, offset: ruler.offset(ranges[0].end) }));
    this.#drawCarets();
  }

  /** Has the keyboard commit what it is composing, before a script changes the text. */
  #settle() {
    if (!this.isComposing) return;
    this.field.blur();
    this.field.focus();
  }

  /** @param {Splice} splice */
  #put(splice) {
    this.field.setRangeText(displayed(splice.text), splice.start, splice.end, "end");
    this.#shown = applied(this.#shown, [{ ...splice, text: displayed(splice.text) }]);
    this.#courier.type(splice);
    this.#moveCarets([splice]);
  }

  #takeInput() {
    const { value, selectionEnd } = this.field;
    const splice = difference(this.#shown, value, selectionEnd);
    if (!splice) return;
    this.#shown = value;
    splice.text = wellFormed(splice.text);
    this.#history.typed(this.#courier.state.text, splice, performance.now());
    this.#courier.type(splice);
    this.#moveCarets([splice]);
  }

  /**
   * How far down the text the line with an offset ends, in pixels. In a long note, an estimate.
   * @param {number} offset
   */
  #topOf(offset) {
    const { field } = this;
    if (this.#shown.length > LONGEST_MEASURED_UNITS) {
      const ruler = new Ruler(this.#shown);
      const [byLine, lines] = [ruler.position(offset).line, ruler.position(this.#shown.length).line + 1];
      const rows = field.scrollHeight / parseFloat(getComputedStyle(field).lineHeight);
      // Each line takes one row, and the rows that wrapping adds are taken to be spread evenly.
      return (field.scrollHeight * (byLine + ((rows - lines) * offset) / this.#shown.length)) / rows;
    }
    const mark = h("span", {}, "\u200b");
    this.#mirror.style.width = `${field.clientWidth}px`;
    fill(this.#mirror, this.#shown.slice(0, offset), mark);
    const top = mark.offsetTop + mark.offsetHeight;
    this.#drawCarets();
    return top;
  }

  /** @param {Splice[]} splices */
  #moveCarets(splices) {
    if (this.#carets.length === 0) return;
    for (const caret of this.#carets) caret.offset = moved(caret.offset, splices);
    this.#drawCarets();
  }

  #drawCarets() {
    if (this.#carets.length === 0 || this.#shown.length > LONGEST_MEASURED_UNITS) {
      fill(this.#mirror);
      return;
    }
    let done = 0;
    const pieces = this.#carets
      .sort((one, other) => one.offset - other.offset)
      .flatMap(({ name, offset }) => {
        const text = this.#shown.slice(done, offset);
        done = offset;
        return [text, h("span", { class: "caret", "data-name": name })];
      });
    this.#mirror.style.width = `${this.field.clientWidth}px`;
    fill(this.#mirror, ...pieces, `${this.#shown.slice(done)}\n`);
    this.#mirror.scrollTop = this.field.scrollTop;
  }
}
