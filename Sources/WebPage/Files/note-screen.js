// One note: its editor or preview, whether its edits have been sent, and who else is in it.

import { messageOf } from "./api.js";
import { setOpenNote } from "./cache.js";
import { catalog } from "./catalog.js";
import { fill, h, icon, refill } from "./dom.js";
import { Editor } from "./editor.js";
import { listed } from "./format.js";
import { historyScreen } from "./history-screen.js";
import { attach, showNoteMenu } from "./note-actions.js";
import { setCurrent } from "./note-list.js";
import { outbox } from "./outbox.js";
import { Preview } from "./preview.js";
import { sharingScreen } from "./sharing-screen.js";
import { coalesced } from "./signal.js";
import { machine } from "./status.js";
import { stream } from "./stream.js";
import { backLink, button, emptyState, hint, iconButton, page, toast } from "./widgets.js";

/** @typedef {import("./courier.js").Courier} Courier */

/** Lasts from one note to the next, so that links can be followed in the preview. */
let isPreviewing = false;

/** @param {Courier} courier @returns {[string, string]} A class, and the words. */
function delivery(courier) {
  if (!courier.draft.isDirty) return ["saved", stream.state === "lost" ? "Saved · offline" : "Saved"];
  if (stream.isOpen && !courier.refusal && !courier.isRetrying) return ["sending", "Sending…"];
  return ["unsent", courier.file.hasFailed ? "Not sent" : "Not sent · kept here"];
}

/**
 * What the person must know before typing on.
 * @param {Courier} courier
 */
function warning(courier) {
  const { note, plan } = courier.state;
  const { isDirty } = courier.draft;
  if (isDirty && courier.file.hasFailed && delivery(courier)[0] === "unsent") {
    return (
      "This browser's storage is full or turned off. Keep this tab open until the note says “Saved”, " +
      "or download a copy from its menu."
    );
  }
  if (courier.refusal) return `${courier.refusal} Your text is kept in this browser.`;
  if (catalog.isComplete && !plan && !isDirty && !catalog.notes.has(note)) {
    return "This note was deleted. Typing here brings it back.";
  }
  if (!stream.isOpen && outbox.hasOtherDraft(note)) {
    return "Another tab has unsent edits to this note. They are merged in once the machine is back.";
  }
  return "";
}

/**
 * The names of the others who have the note open.
 * @param {string} id
 */
function company(id) {
  const path = catalog.notes.get(id)?.path;
  const { status } = machine;
  const machines = status?.editing.find((editing) => editing.path === path)?.names ?? [];
  const cursors = [...machine.cursors.values()].filter((cursor) => cursor.note === id);
  // The machine that serves this page counts this very tab among its editors.
  return [
    ...new Set([...cursors.map(({ name }) => name), ...machines.filter((name) => name !== status?.name)]),
  ];
}

export class NoteScreen {
  element = h("div", { class: "screen" });
  /** The note's id, or that of its draft while there is no note. */
  id;

  /** @type {{courier: Courier, editor: Editor, preview: Preview, toggle: HTMLElement} | null} */
  #parts = null;
  #main = h("div", { class: "screen" });
  /** History or sharing. The editor stays open beneath it. */
  #panel = { name: "", life: new AbortController() };
  #until;

  /** @param {string} id @param {AbortSignal} until */
  constructor(id, until) {
    this.id = id;
    this.#until = until;
    fill(this.element, this.#main);
    this.#showInstead(false);
    setCurrent(id);
    const open = coalesced(async () => {
      if (this.#parts || until.aborted) return;
      await outbox
        .open(id, (courier) => (until.aborted ? courier.advance() : this.#start(courier)))
        .catch((error) =>
          this.#showInstead(
            emptyState("alert", "This note cannot be opened", messageOf(error), button("Try again", open)),
          ),
        );
    });
    stream.changed.listen(() => stream.isOpen && open(), until);
    open();
    until.addEventListener("abort", () => {
      this.#panel.life.abort();
      this.#parts?.courier.attach(null);
      setOpenNote("");
      setCurrent("");
    });
  }

  /** @param {string} name "history", "sharing", or empty for the note itself. */
  showPanel(name) {
    this.#panel.life.abort();
    this.#panel = { name, life: new AbortController() };
    const make = name === "history" ? historyScreen : name === "sharing" ? sharingScreen : null;
    const panel = this.#parts && make?.(this.#parts.courier, this.#panel.life.signal);
    this.#main.nextSibling?.remove();
    this.#main.classList.toggle("covered", Boolean(panel));
    if (panel) this.element.append(panel);
    panel?.querySelector("h1")?.focus();
  }

  togglePreview() {
    isPreviewing = !isPreviewing;
    this.#showMode();
    this.#focus();
  }

  /** @param {import("./dom.js").Child} content */
  #showInstead(content) {
    fill(
      this.#main,
      page(catalog.notes.get(this.id)?.title ?? "Note", h("div", {}, content || hint("Loading…"))),
    );
  }

  #showMode() {
    if (!this.#parts) return;
    const { editor, preview, toggle } = this.#parts;
    editor.element.classList.toggle("covered", isPreviewing);
    preview.element.hidden = !isPreviewing;
    toggle.setAttribute("aria-pressed", String(isPreviewing));
    preview.show();
  }

  /** On a phone, focus brings up the keyboard, which only an empty note calls for. */
  #focus() {
    if (!this.#parts || this.#panel.name) return;
    const { editor, preview, courier } = this.#parts;
    if (isPreviewing) preview.element.focus();
    else if (courier.state.text === "" || matchMedia("(hover: hover)").matches) editor.field.focus();
  }

  /** @param {Courier} courier */
  #start(courier) {
    const until = this.#until;
    const editor = new Editor(courier, until);
    const preview = new Preview(courier, editor, until);
    const toggle = iconButton("eye", "Preview", () => this.togglePreview());
    this.#parts = { courier, editor, preview, toggle };
    const [title, state, others] = [
      h("h1", { dir: "auto" }),
      h("span", { id: "delivery" }),
      h("span", { class: "others" }),
    ];
    const [banner, path] = [h("div", { role: "status" }), h("span", { class: "path" })];
    const tools = this.#tools(courier, editor);
    fill(
      this.#main,
      h(
        "header",
        { class: "bar" },
        backLink("#/", "Back to notes"),
        h("div", { class: "heading" }, title, h("p", {}, state, others)),
        toggle,
        iconButton("more", "More", () => showNoteMenu(courier)),
      ),
      banner,
      h("div", { class: "sheet" }, editor.element, preview.element),
      h("footer", { class: "tools" }, path, tools),
    );

    const update = () => {
      const id = courier.state.note;
      const note = catalog.notes.get(id);
      if (id !== this.id) history.replaceState(null, "", location.hash.replace(this.id, id));
      if (id !== this.id) setCurrent(id);
      this.id = id;
      setOpenNote(id);
      const isReadOnly = Boolean(note?.readOnly) || courier.isReadOnly;
      const [name, [kind, words], problem] = [
        note?.title ?? courier.state.title,
        delivery(courier),
        warning(courier),
      ];
      const names = company(id);
      if (editor.field.readOnly !== isReadOnly) editor.field.readOnly = isReadOnly;
      tools.hidden = isReadOnly;
      state.className = kind;
      document.title = name;
      refill(title, name, () => [name]);
      refill(state, [words, isReadOnly], () =>
        isReadOnly && kind === "saved" ? ["Read-only"] : [kind === "saved" && icon("check"), words],
      );
      refill(others, names, () => [
        names.length > 0 && `${listed(names)} ${names.length > 1 ? "are" : "is"} here`,
      ]);
      refill(banner, problem, () => [problem && h("p", { class: "banner" }, problem)]);
      refill(path, note?.path, () => [note?.path]);
    };
    const showCursors = () =>
      editor.showCursors([...machine.cursors.values()].filter(({ note }) => note === this.id));
    for (const signal of [outbox.changed, catalog.changed, machine.changed, machine.cursorsChanged]) {
      signal.listen(update, until);
    }
    machine.cursorsChanged.listen(showCursors, until);
    courier.attach(editor);
    if (courier.state.text === "") isPreviewing = false;
    update();
    showCursors();
    this.#showMode();
    this.showPanel(this.#panel.name);
    this.#focus();
  }

  /** @param {Courier} courier @param {Editor} editor */
  #tools(courier, editor) {
    /** @param {FileList | null | undefined} files */
    const add = (files) =>
      attach([...(files ?? [])], courier, editor).catch((error) => toast(messageOf(error)));
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.addEventListener("change", () => {
      add(picker.files);
      picker.value = "";
    });
    /** @param {Event} event @param {DataTransfer | null} data */
    const takeFiles = (event, data) => {
      // Office programs copy a picture of the text along with the text.
      if (!data?.files.length || data.types.includes("text/plain") || editor.field.readOnly) return;
      event.preventDefault();
      add(data.files);
    };
    editor.field.addEventListener("paste", (event) => takeFiles(event, event.clipboardData));
    editor.field.addEventListener("drop", (event) => takeFiles(event, event.dataTransfer));
    // Pressing one of these leaves the focus, and so a phone's keyboard, with the text.
    return h(
      "div",
      { mousedown: (event) => event.preventDefault() },
      iconButton("undo", "Undo", () => editor.step("undo")),
      iconButton("redo", "Redo", () => editor.step("redo")),
      iconButton("attach", "Add a photo or file", () => picker.click()),
      picker,
    );
  }
}
