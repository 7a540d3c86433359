// Deleted notes, to restore or to erase.

import { call } from "./api.js";
import { catalog } from "./catalog.js";
import { fill, h } from "./dom.js";
import { counted, fullTime } from "./format.js";
import { coalesced } from "./signal.js";
import { actions, ask, button, card, emptyState, entry, hint, loaded, page, toast } from "./widgets.js";

/** @typedef {{id: string, path: string, title: string, deleted: string, author: string}} Deleted */

const PAGE_NOTES = 100;
const FOR_GOOD = "on every machine, with all earlier versions. This cannot be undone.";

/** @returns {Promise<Deleted[]>} */
const deletedNotes = async () => (await call("trash")).notes;

/** @param {AbortSignal} until */
export function trashScreen(until) {
  const body = h("div", { class: "stack" });
  let limit = PAGE_NOTES;

  /** @param {Deleted[]} notes @param {string} title @param {string} verb @param {string} subject */
  async function erase(notes, title, verb, subject) {
    const progress = hint();
    await ask(
      { title, verb, isDangerous: true },
      [`This erases ${subject} ${FOR_GOOD}`, progress],
      async (cancelled) => {
        // `purge` takes live notes too, and one may have been restored elsewhere while the question stood.
        const stillDeleted = new Set((await deletedNotes()).map(({ id }) => id));
        for (const [index, { id }] of notes.entries()) {
          if (cancelled.aborted) return;
          if (notes.length > 1) fill(progress, `Erasing ${index + 1} of ${notes.length}…`);
          if (stillDeleted.has(id) && !catalog.notes.has(id)) await call("purge", { note: id });
        }
      },
    );
    await reload();
  }

  /** @param {Deleted} note */
  function noteEntry(note) {
    const title = note.title || note.path;
    const restore = async () => {
      toast(`Restored ${(await call("restore", { note: note.id })).path}.`);
      await reload();
    };
    return entry(
      title,
      `${note.path} · deleted by ${note.author}, ${fullTime(note.deleted)}`,
      button("Restore", restore, { "aria-label": `Restore ${title}` }),
      button("Erase", () => erase([note], "Erase for good?", "Erase", `“${title}”`), {
        class: "danger",
        "aria-label": `Erase ${title}`,
      }),
    );
  }

  /** @type {() => Promise<void>} */
  const reload = loaded(body, until, async () => {
    const notes = await deletedNotes();
    if (notes.length === 0) {
      return [emptyState("trash", "The trash is empty", "Deleted notes wait here until you erase them.")];
    }
    const showMore = () => {
      limit *= 2;
      return reload();
    };
    const empty = () => erase(notes, "Empty the trash?", "Erase all", counted(notes.length, "file"));
    return [
      card(notes.slice(0, limit).map(noteEntry)),
      actions(
        notes.length > limit && button("Show more", showMore),
        button("Empty the trash", empty, { class: "danger" }),
      ),
    ];
  });

  let count = catalog.notes.size;
  catalog.changed.listen(
    coalesced(() => {
      const hasChanged = catalog.isComplete && count !== catalog.notes.size;
      count = catalog.notes.size;
      return hasChanged ? reload() : undefined;
    }, 1000),
    until,
  );
  return page("Trash", body);
}
