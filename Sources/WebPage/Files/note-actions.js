// What can be done to a note as a whole.

import { call, upload } from "./api.js";
import { catalog } from "./catalog.js";
import { offerDownload } from "./dom.js";
import { LONGEST_TITLE } from "./new-note.js";
import { linkTo, nameOf } from "./paths.js";
import { wellFormed } from "./text.js";
import { ask, button, field, hint, menu, toast } from "./widgets.js";

/** @typedef {import("./courier.js").Courier} Courier */
/** @typedef {import("./catalog.js").Note} Note */

const LARGEST_FILE_BYTES = 100 * 2 ** 20;

/** @param {Courier} courier @param {string} title */
function retitle(courier, title) {
  const { input, element } = field("Title", { value: title, maxlength: LONGEST_TITLE });
  ask({ title: "Change title", verb: "Change" }, [element, hint("The file keeps its name.")], async () => {
    const typed = wellFormed(input.value.trim());
    if (courier.state.note === courier.state.id) courier.retitlePlan(typed || title);
    else await call("title", { note: courier.state.note, title: typed });
  });
  input.select();
}

/** @param {Note} note */
function rename(note) {
  const { input, element } = field("Path", { value: note.path, required: true, autocapitalize: "off" });
  const help = hint("Put a folder in front to move it, as in trips/lisbon.md.");
  ask({ title: "Rename or move", verb: "Rename" }, [element, help], () =>
    call("rename", { note: note.id, path: wellFormed(input.value.trim()) }),
  );
}

/** @param {Courier} courier @param {Note} note */
async function remove(courier, note) {
  // An edit that arrived after the deletion would bring the note back.
  await courier.delivered();
  await call("delete", { note: note.id });
  location.hash = "#/";
  toast(
    `“${note.title}” is in the trash.`,
    button("Undo", async () => {
      await call("restore", { note: note.id });
      location.hash = `#/note/${note.id}`;
    }),
  );
}

/** @param {Courier} courier */
function discard(courier) {
  const words = { title: "Discard what is not sent?", verb: "Discard", isDangerous: true };
  ask(words, ["It is only in this browser, so it cannot be brought back."], async () => {
    await courier.discard();
    location.hash = "#/";
  });
}

/** @param {Courier} courier */
export function showNoteMenu(courier) {
  const { state } = courier;
  const note = catalog.notes.get(state.note);
  const title = note?.title ?? state.title;
  const go = (/** @type {string} */ screen) => () => (location.hash = `#/note/${state.note}/${screen}`);
  /** @type {Parameters<typeof menu>[1]} */
  const items = [];
  if (note ? !note.owner : state.plan) items.push(["pen", "Change title", () => retitle(courier, title)]);
  if (note) {
    items.push(
      ["folder", "Rename or move", () => rename(note)],
      ["history", "History", go("history")],
      ["people", "Sharing", go("sharing")],
    );
  }
  items.push([
    "download",
    "Download a copy",
    () => offerDownload(state.text, nameOf(note?.path ?? `${title}.txt`)),
  ]);
  if (courier.draft.isDirty && (!note || courier.refusal)) {
    items.push(["trash", "Discard what is not sent", () => discard(courier)]);
  } else if (note) {
    items.push(["trash", "Delete", () => remove(courier, note)]);
  }
  menu(title, items);
}

/**
 * Puts files beside the note, and a link to each at the caret.
 * @param {File[]} files
 * @param {Courier} courier
 * @param {import("./editor.js").Editor} editor
 */
export async function attach(files, courier, editor) {
  for (const file of files) {
    if (file.size > LARGEST_FILE_BYTES) {
      throw new Error(
        `${file.name} is over 100 MiB. Copy it into the folder on one of your machines instead.`,
      );
    }
    if (courier.state.plan) await courier.delivered();
    toast(`Adding ${file.name}…`);
    const { name } = await upload(courier.state.note, file);
    const isStillOpen = courier.view === editor;
    if (isStillOpen) editor.insertLine(linkTo(name));
    toast(
      isStillOpen
        ? `Added ${name}.`
        : `Added ${name} beside the note, which was closed before it got a link.`,
    );
  }
}
