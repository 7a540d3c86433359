// A note as formatted Markdown, with its pictures, its links to other notes, and checkboxes that edit it.

import { download, ignoreFailure, messageOf, post } from "./api.js";
import { catalog, takesNeighbours } from "./catalog.js";
import { fill, h, offerDownload } from "./dom.js";
import { elementsOf } from "./markup.js";
import { askForNewNote } from "./new-note.js";
import {
  decoded,
  directoryOf,
  endingOf,
  folded,
  isRemote,
  nameOf,
  PICTURE_TYPES,
  resolved,
  wikiFinder,
} from "./paths.js";
import { coalesced, queue } from "./signal.js";
import { stream } from "./stream.js";
import { displayed, Ruler } from "./text.js";
import { button, hint } from "./widgets.js";

/** @param {string} heading */
const slugOf = (heading) =>
  folded(heading)
    .trim()
    .replace(/[^\p{L}\p{N}\s-]/gu, "")
    .replace(/\s/g, "-");

/**
 * An address for a picture. A blob's address has the app's origin, and an SVG that was opened from one in a
 * tab could run scripts as the app. A data address has no origin.
 * @param {Blob} bytes
 * @param {string} type
 * @returns {Promise<string>}
 */
async function addressOf(bytes, type) {
  const typed = new Blob([bytes], { type });
  if (type !== "image/svg+xml") return URL.createObjectURL(typed);
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(String(reader.result));
    reader.readAsDataURL(typed);
  });
}

export class Preview {
  #body = h("article", { class: "column prose" });
  element = h(
    "div",
    { class: "scroller", tabindex: "0", role: "region", "aria-label": "Formatted note" },
    this.#body,
  );

  #courier;
  #editor;
  /**
   * The text that is on show, formatted.
   * @type {string | null}
   */
  #text = null;
  /**
   * Addresses by path, kept so that an edit does not fetch each picture again.
   * @type {Map<string, Promise<string>>}
   */
  #pictures = new Map();
  /** One at a time leaves the browser's few connections to typing. */
  #inTurn = queue();
  #until;

  /**
   * @param {import("./courier.js").Courier} courier
   * @param {import("./editor.js").Editor} editor
   * @param {AbortSignal} until
   */
  constructor(courier, editor, until) {
    this.#courier = courier;
    this.#editor = editor;
    this.#until = until;
    courier.changed.listen(this.refresh, until);
    // Links can be looked up only once the list is here.
    let wasComplete = catalog.isComplete;
    catalog.changed.listen(() => {
      if (catalog.isComplete && !wasComplete) this.show();
      wasComplete ||= catalog.isComplete;
    }, until);
    until.addEventListener("abort", () => {
      for (const address of this.#pictures.values()) address.then(URL.revokeObjectURL, ignoreFailure);
    });
  }

  /** Formats the text even if it has not changed, since the notes that it links to may have. */
  show() {
    this.#text = null;
    this.refresh();
  }

  refresh = coalesced(async () => {
    if (this.element.hidden || this.#until.aborted || this.#text === this.#courier.state.text) return;
    const { text } = this.#courier.state;
    const showPlain = (/** @type {string} */ why) => {
      fill(this.#body, hint(`${why} This is the plain text.`), h("p", { class: "text" }, text));
      this.#text = null;
    };
    if (!stream.isOpen) return showPlain("Formatting needs the machine.");
    try {
      const { html } = await post("preview", { content: displayed(text) });
      if (this.#text === this.#courier.state.text) return;
      fill(this.#body, text.trim() ? elementsOf(html, this.#builder()) : hint("This note is empty."));
      this.#text = text;
    } catch (error) {
      showPlain(messageOf(error));
    }
  }, 200);

  /** @returns {import("./markup.js").Builder} */
  #builder() {
    const from = catalog.notes.get(this.#courier.state.note)?.path ?? "";
    /** @type {((name: string) => import("./catalog.js").Note | undefined) | undefined} */
    let finder;
    const find = (/** @type {string} */ name) => (finder ??= wikiFinder(catalog.sorted, from))(name);
    return {
      link: (target, children) => {
        if (/^(https?|mailto|tel):/i.test(target)) {
          return h("a", { href: target, target: "_blank", rel: "noopener noreferrer" }, ...children);
        }
        if (target.startsWith("#")) return this.#headingLink(decoded(target.slice(1)), children);
        const path = isRemote(target) ? null : resolved(from, decoded(target.replace(/[#?].*/, "")));
        if (!target || !path) return h("span", {}, ...children);
        const note = find(`/${path}`);
        return note ? h("a", { href: `#/note/${note.id}` }, ...children) : this.#fileLink(path, children);
      },
      picture: (target, description) => {
        // Fetching it would tell its site who reads the note, and when.
        if (/^https?:/i.test(target)) {
          const label = `${description || "Picture"} (on another site)`;
          return h("a", { href: target, target: "_blank", rel: "noopener noreferrer" }, label);
        }
        const path = isRemote(target) || !target ? null : resolved(from, decoded(target));
        return path ? this.#picture(path, description) : new Text(description);
      },
      wikiLink: (name, label, isEmbedded) => {
        if (name.startsWith("#")) return this.#headingLink(name.slice(1), [label]);
        const title = name.replace(/#.*/, "");
        const [note, path] = [find(name) ?? find(title), resolved(from, name)];
        if (note) return h("a", { href: `#/note/${note.id}` }, label);
        if (path && isEmbedded) return this.#picture(path, label);
        if (path && /\.[a-z]\w{1,3}$/i.test(name) && !/\.(md|txt)$/i.test(name)) {
          return this.#fileLink(path, [label]);
        }
        const own = catalog.notes.get(this.#courier.state.note);
        const directory = own && !takesNeighbours(own) ? "" : directoryOf(path ?? from);
        return button(label, () => askForNewNote(directory, nameOf(title)), {
          class: "link missing",
          title: "There is no such note yet. Start it.",
        });
      },
      task: (line, column, isTicked) =>
        h("input", {
          type: "checkbox",
          checked: isTicked,
          disabled: this.#editor.field.readOnly,
          click: (event) => this.#tick(line, column, event.target.checked) || event.preventDefault(),
        }),
    };
  }

  /** @param {string} heading @param {import("./dom.js").Child[]} label */
  #headingLink(heading, label) {
    const headings = () => [...this.#body.querySelectorAll("h1, h2, h3, h4, h5, h6")];
    const isMeant = (/** @type {Element} */ element) => slugOf(element.textContent ?? "") === slugOf(heading);
    return button(label, () => headings().find(isMeant)?.scrollIntoView(), { class: "link" });
  }

  /** @param {string} path @param {import("./dom.js").Child[]} label */
  #fileLink(path, label) {
    return button(label, async () => offerDownload(await download(path), nameOf(path)), { class: "link" });
  }

  /** @param {string} path @param {string} description */
  #picture(path, description) {
    const [type, alt] = [PICTURE_TYPES.get(endingOf(path)), description || nameOf(path)];
    if (!type) return this.#fileLink(path, [alt]);
    const address =
      this.#pictures.get(path) ??
      this.#inTurn(async () => (this.#until.aborted ? "" : addressOf(await download(path), type)));
    this.#pictures.set(path, address);
    const picture = h("img", { alt });
    picture.addEventListener("error", () => picture.replaceWith(this.#fileLink(path, [alt])));
    address.then(
      (source) => (picture.src = source),
      () => {
        this.#pictures.delete(path);
        picture.replaceWith(h("span", { class: "hint" }, `${alt} (this picture is not available)`));
      },
    );
    return picture;
  }

  /**
   * Returns whether it was done.
   * @param {number} line
   * @param {number} column
   * @param {boolean} isTicked
   */
  #tick(line, column, isTicked) {
    const { text } = this.#courier.state;
    // The positions are those of the text on show. If that is behind, a newer one is on its way.
    if (text !== this.#text) return false;
    const plain = displayed(text);
    const lineStart = new Ruler(plain).offset({ line: line - 1, character: 0 });
    const box = /^[^\n]*?\[(?=[ xX]\])/.exec(plain.slice(lineStart + column - 1));
    if (!box) return false;
    const start = lineStart + column - 1 + box[0].length;
    this.#editor.edit({ start, end: start + 1, text: isTicked ? "x" : " " });
    this.#text = this.#courier.state.text;
    return true;
  }
}
