// The list of notes, with its search field and its choice of folder.

import { catalog } from "./catalog.js";
import { fill, h, icon, part, refill } from "./dom.js";
import { shortTime } from "./format.js";
import { askForNewNote, folders } from "./new-note.js";
import { outbox } from "./outbox.js";
import { directoryOf } from "./paths.js";
import { search } from "./search.js";
import { folderSharingLink } from "./sharing-screen.js";
import { coalesced } from "./signal.js";
import { stream } from "./stream.js";
import { emptyState, hint } from "./widgets.js";
import { WindowedList } from "./windowed-list.js";

/** @typedef {import("./catalog.js").Note} Note */
/**
 * @typedef {{key: string, heightRem: number, note?: Note}} Row Without a note it is a heading, named by its
 * key.
 */

const NOTE_REM = 5.25;
const HEADING_REM = 2.25;

const query = /** @type {HTMLInputElement} */ (part("search"));
/** Its value is empty, "own", "shared", or a folder between slashes. */
const filter = /** @type {HTMLSelectElement} */ (part("filter"));
/** @type {WindowedList<Row>} */
const list = new WindowedList(part("notes"), draw, (rows) =>
  catalog.wantExcerpts(rows.flatMap((row) => row.note?.id ?? [])),
);

let current = "";
/**
 * By note id.
 * @type {Map<string, import("./outbox.js").Unsent>}
 */
let unsent = new Map();

/** @param {HTMLElement} element @param {Row} row */
function draw(element, { key, note }) {
  if (!note) {
    refill(element, key, () => [h("h2", {}, key)]);
    return;
  }
  const { id, title, path, modified, owner, readOnly, lent } = note;
  const isUnsent = unsent.has(id);
  const excerpt = search.excerpt(id) ?? unsent.get(id)?.excerpt ?? note.excerpt?.text ?? "";
  const place = owner ? `From ${owner}${readOnly ? ", read-only" : ""}` : directoryOf(path);
  // The link lasts as long as its row, so that it keeps the focus and a tap that is under way.
  if (!element.firstChild) fill(element, h("a", { href: `#/note/${id}`, dir: "auto" }), h("div"));
  const [link, details] = element.children;
  refill(link, title, () => [title]);
  link.setAttribute("aria-current", String(id === current));
  element.className = id === current ? "note current" : "note";
  refill(details, [excerpt, place, modified, lent, isUnsent], () => [
    h("p", { dir: "auto" }, excerpt),
    h(
      "p",
      { class: "facts" },
      h("time", { datetime: modified }, shortTime(modified)),
      place && h("span", { class: "place" }, icon(owner ? "people" : "folder"), h("span", {}, place)),
      lent && h("span", {}, icon("people"), "Shared"),
      isUnsent && h("span", { class: "unsent" }, "Not sent"),
    ),
  ]);
}

/** @param {Note} note */
function passesFilter(note) {
  const { value } = filter;
  if (value === "shared") return Boolean(note.owner);
  if (value === "own") return !note.owner;
  return value === "" || `/${note.path}`.startsWith(value);
}

/** @returns {import("./dom.js").Child} */
function emptiness() {
  if (search.words.length > 0) {
    return (
      !search.isPending &&
      emptyState("search", "Nothing found", "No title, path or line has all these words.")
    );
  }
  if (filter.value) return emptyState("folder", "Nothing here", "Choose “All notes” to see the rest.");
  if (catalog.isComplete) {
    return emptyState("note", "No notes yet", "Start one here, or put a text file in the folder.");
  }
  if (stream.state !== "lost") return hint("Loading…");
  return emptyState("alert", "No notes in this browser yet", "They appear once the machine can be reached.");
}

function rebuild() {
  const hasShared = catalog.sorted.some((note) => note.owner);
  const names = folders();
  const chosen = filter.value;
  refill(filter, [hasShared, names], () => [
    new Option("All notes", ""),
    hasShared && new Option("My notes", "own"),
    hasShared && new Option("Shared with me", "shared"),
    ...names.map((name) => new Option(name, `/${name}/`)),
  ]);
  filter.value = chosen;
  if (filter.selectedIndex < 0) filter.value = "";
  filter.hidden = filter.length < 2;

  const unlisted = [...unsent.values()]
    .filter((draft) => !catalog.notes.has(draft.note))
    .map(({ note, title, modified }) => ({ id: note, title, modified, path: "", version: "" }));
  /** @type {Note[]} */
  const notes = [...unlisted, ...catalog.sorted].filter((note) => passesFilter(note) && search.finds(note));
  const [shared, own] = [notes.filter((note) => note.owner), notes.filter((note) => !note.owner)];
  /** @type {(heading: string, group: Note[]) => Row[]} */
  const rows = (heading, group) => [
    ...(shared.length > 0 && group.length > 0 ? [{ key: heading, heightRem: HEADING_REM }] : []),
    ...group.map((note) => ({ key: note.id, heightRem: NOTE_REM, note })),
  ];
  list.setRows([...rows("Shared with me", shared), ...rows("My notes", own)]);

  const reach = {
    all: "",
    partial: "More notes match than are shown. Add a word.",
    copies: "Only the notes that are kept in this browser were searched.",
  }[search.words.length > 0 ? search.reach : "all"];
  const folder = filter.value.startsWith("/") ? filter.value.slice(1, -1) : "";
  refill(part("folder-link"), folder, () => [folder && folderSharingLink(folder, "Share this folder")]);
  fill(part("list-state"), reach && hint(reach), notes.length === 0 && emptiness());
}

/**
 * The first change shows at once. Those that follow it closely, as a long list arrives, are drawn together.
 */
const rebuildSoon = coalesced(rebuild, 60);

function takeUnsent() {
  const before = [...unsent.values()].map(({ note, title }) => catalog.notes.has(note) || note + title);
  unsent = new Map(outbox.unsent.reverse().map((draft) => [draft.note, draft]));
  const after = [...unsent.values()].map(({ note, title }) => catalog.notes.has(note) || note + title);
  const unlisted = (/** @type {(string | true)[]} */ names) => names.filter((name) => name !== true).join();
  if (unlisted(before) === unlisted(after)) list.redraw();
  else rebuildSoon();
}

/**
 * Moves the focus to the nearest note from a row on.
 * @param {number} index
 * @param {1 | -1} step
 */
function focusFrom(index, step) {
  while (list.rows[index] && !list.rows[index].note) index += step;
  if (index < 0) query.focus();
  else if (list.rows[index]) list.reveal(index)?.querySelector("a")?.focus();
}

/** @param {string} id */
const indexOf = (id) => list.rows.findIndex((row) => row.key === id);

/** @param {KeyboardEvent} event */
function moveByKey(event) {
  const index = indexOf(/** @type {HTMLAnchorElement} */ (event.target).hash?.split("/")[2]);
  if (event.key === "ArrowDown") focusFrom(index + 1, 1);
  else if (event.key === "ArrowUp") focusFrom(index - 1, -1);
  else if (event.key === "Home") focusFrom(0, 1);
  else if (event.key === "End") focusFrom(list.rows.length - 1, -1);
  else return;
  event.preventDefault();
}

function startAgain() {
  part("notes").scrollTop = 0;
  rebuild();
}

export const focusSearch = () => [query.focus(), query.select()];

export const focusList = () => focusFrom(Math.max(indexOf(current), 0), 1);

export const newNoteHere = () => askForNewNote(filter.value.startsWith("/") ? filter.value.slice(1, -1) : "");

/**
 * Marks the note that is open.
 * @param {string} id
 */
export function setCurrent(id) {
  current = id;
  list.redraw();
}

export function startList() {
  for (const signal of [catalog.changed, search.changed, stream.changed]) signal.listen(rebuildSoon);
  catalog.excerptsChanged.listen(coalesced(() => list.redraw(), 30));
  outbox.changed.listen(coalesced(takeUnsent, 100));
  filter.addEventListener("change", startAgain);
  query.addEventListener("input", () => {
    part("notes").scrollTop = 0;
    search.set(query.value);
  });
  query.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const first = list.rows.find((row) => row.note);
    if (event.key === "Enter" && first) location.hash = `#/note/${first.key}`;
    else if (event.key === "ArrowDown") focusFrom(0, 1);
    else return;
    event.preventDefault();
  });
  part("notes").addEventListener("keydown", moveByKey);
  rebuild();
}
