// Asks for a new note's title, from which the machine makes its file name.

import { catalog, takesNeighbours } from "./catalog.js";
import { h } from "./dom.js";
import { outbox } from "./outbox.js";
import { directoryOf, resolved } from "./paths.js";
import { wellFormed } from "./text.js";
import { ask, field } from "./widgets.js";

/** Keeps a title of any script within the machine's 1,024 bytes. */
export const LONGEST_TITLE = "250";

/** Every folder that holds a note, at any depth, and can take more. */
export function folders() {
  const found = new Set();
  for (const note of catalog.notes.values()) {
    let folder = takesNeighbours(note) ? directoryOf(note.path) : "";
    for (; folder && !found.has(folder); folder = directoryOf(folder)) found.add(folder);
  }
  return /** @type {string[]} */ ([...found]).sort();
}

/** @param {string} directory @param {string} [suggestion] */
export function askForNewNote(directory, suggestion = "") {
  const now = new Date();
  const today = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  const title = field("Title", { value: suggestion, placeholder: today, maxlength: LONGEST_TITLE });
  const folder = field("Folder", {
    value: directory,
    list: "folders",
    placeholder: "None",
    autocapitalize: "off",
  });
  const known = h("datalist", { id: "folders" }, ...folders().map((value) => h("option", { value })));
  ask({ title: "New note", verb: "Create" }, [title.element, folder.element, known], async () => {
    const place = resolved("", wellFormed(folder.input.value.trim()));
    if (place === null || /(^|\/)\./.test(place)) {
      throw new Error("A folder whose name starts with a dot is not synced. Choose another.");
    }
    location.hash = `#/note/${await outbox.create(wellFormed(title.input.value.trim()) || today, place)}`;
  });
}
