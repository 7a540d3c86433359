// A scrolling list that has elements only for the rows in view, so its cost does not grow with its length.

import { h } from "./dom.js";

/** Rows beyond each edge, which a fast scroll shows before the next frame is built. */
const SPARE_ROWS = 8;

/** @template {{key: string, heightRem: number}} Row */
export class WindowedList {
  /** @type {Row[]} */
  rows = [];
  /** The top of each row in rem, and then the end of the last. */
  #tops = [0];
  /** @type {Map<string, HTMLElement>} */
  #elements = new Map();
  #body = h("ul");
  #scroller;
  #draw;
  #onShown;

  /**
   * @param {HTMLElement} scroller
   * @param {(element: HTMLElement, row: Row) => void} draw
   * @param {(rows: Row[]) => void} onShown
   */
  constructor(scroller, draw, onShown) {
    this.#scroller = scroller;
    this.#draw = draw;
    this.#onShown = onShown;
    scroller.append(this.#body);
    scroller.addEventListener("scroll", () => this.redraw(), { passive: true });
    new ResizeObserver(() => this.redraw()).observe(scroller);
  }

  /**
   * Unless the list is at its top, the rows in view stay where they are.
   * @param {Row[]} rows
   */
  setRows(rows) {
    const top = this.#scroller.scrollTop / remPixels();
    // Any one of them may be the row that has just moved to the top, so the middle shift of three counts.
    const first = this.#indexAt(top);
    const anchors = this.rows.slice(first, top > 0 ? first + 3 : 0).map(({ key }, index) => ({
      key,
      top: this.#tops[first + index],
    }));
    this.rows = rows;
    this.#tops = [0];
    for (const [index, row] of rows.entries()) this.#tops.push(this.#tops[index] + row.heightRem);
    this.#body.style.height = `${this.#tops[rows.length]}rem`;
    const shifts = anchors
      .map((anchor) => this.#tops[rows.findIndex(({ key }) => key === anchor.key)] - anchor.top)
      .filter(Number.isFinite)
      .sort((one, other) => one - other);
    const shift = shifts[shifts.length >> 1];
    if (shift) this.#scroller.scrollTop = (top + shift) * remPixels();
    this.redraw();
  }

  /**
   * Scrolls a row into view, and returns its element.
   * @param {number} index
   */
  reveal(index) {
    const [scroller, rem] = [this.#scroller, remPixels()];
    const lowest = this.#tops[index + 1] * rem - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), this.#tops[index] * rem);
    this.redraw();
    return this.#elements.get(this.rows[index].key);
  }

  redraw() {
    const [{ scrollTop, clientHeight }, rem] = [this.#scroller, remPixels()];
    const first = Math.max(this.#indexAt(scrollTop / rem) - SPARE_ROWS, 0);
    const rows = this.rows.slice(first, this.#indexAt((scrollTop + clientHeight) / rem) + SPARE_ROWS);
    const elements = new Map(rows.map(({ key }) => [key, this.#elements.get(key) ?? h("li")]));
    for (const [key, element] of this.#elements) if (!elements.has(key)) element.remove();
    this.#elements = elements;
    /** @type {Element | null} */
    let last = null;
    for (const [index, element] of [...elements.values()].entries()) {
      this.#draw(element, rows[index]);
      element.style.top = `${this.#tops[first + index]}rem`;
      element.style.height = `${rows[index].heightRem}rem`;
      // The order is that of reading and tabbing. Moving an element takes its focus, so that one stays put.
      /** @type {Element | null} */
      const next = last ? last.nextElementSibling : this.#body.firstElementChild;
      if (element !== next && !element.contains(document.activeElement)) {
        this.#body.insertBefore(element, next);
      }
      last = element;
    }
    this.#onShown(rows);
  }

  /** @param {number} rem */
  #indexAt(rem) {
    let [low, high] = [0, this.rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#tops[middle + 1] <= rem) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

const remPixels = () => parseFloat(getComputedStyle(document.documentElement).fontSize);
