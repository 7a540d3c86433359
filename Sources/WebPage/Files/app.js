// Starts the page: signs in, keeps the stream open while it is needed, and shows the screen that the address
// names.
//
// Addresses are `#/` for the list, `#/note/ID` with perhaps `/history` or `/sharing`, `#/folder/PATH` for
// the sharing of a folder, and `#/NAME` for the other screens. `#key=SECRET` signs in.

import { isRefusal, isSignedIn, messageOf, signIn, tokenChanged } from "./api.js";
import { clearCache } from "./cache.js";
import { catalog } from "./catalog.js";
import { notices } from "./courier.js";
import { fill, part } from "./dom.js";
import { hasCommandKey } from "./editor.js";
import { gate, secretIn } from "./gate.js";
import { installation } from "./install.js";
import { machinesScreen } from "./machines-screen.js";
import { focusList, focusSearch, newNoteHere, startList } from "./note-list.js";
import { NoteScreen } from "./note-screen.js";
import { outbox } from "./outbox.js";
import { reviewScreen } from "./review-screen.js";
import { settingsScreen } from "./settings-screen.js";
import { folderSharingScreen } from "./sharing-screen.js";
import { startSidebar, updateSidebar } from "./sidebar.js";
import { pause } from "./signal.js";
import { stream } from "./stream.js";
import { trashScreen } from "./trash-screen.js";
import { button, emptyState, toast } from "./widgets.js";

const LIST_HEAD_START_MILLIS = 1500;
const SCREENS = new Map([
  ["machines", machinesScreen],
  ["review", reviewScreen],
  ["trash", trashScreen],
  ["settings", settingsScreen],
]);

/** Ends the listeners of the screen on show. */
let life = new AbortController();
/** @type {NoteScreen | null} */
let note = null;
let isSigningIn = false;

function closeScreen() {
  life.abort();
  life = new AbortController();
  note = null;
  document.title = "Notes";
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(part("screen"));
}

function route() {
  if (!isSignedIn()) return;
  const [, name, id = "", panel = ""] = location.hash.split("/");
  const isNote = name === "note" && /^[\w-]+$/.test(id);
  const make = name === "folder" ? folderSharingScreen(id) : SCREENS.get(name);
  part("app").classList.toggle("at-list", !isNote && !make);
  if (!isNote || note?.id !== id) {
    closeScreen();
    note = isNote ? new NoteScreen(id, life.signal) : null;
    fill(
      part("screen"),
      note?.element ??
        make?.(life.signal) ??
        emptyState("note", "No note is open", "Choose one from the list, or press N to start one."),
    );
    if (make) part("screen").querySelector("h1")?.focus();
  }
  note?.showPanel(panel);
  updateSidebar();
}

/**
 * Browsers allow few connections to one site, so a hidden tab holds one only while it has something to send.
 */
function tendStream() {
  stream.want(isSignedIn() && (!document.hidden || outbox.isBusy));
}

/** @param {string} [problem] */
function showAppOrGate(problem = "") {
  part("app").hidden = !isSignedIn();
  part("gate").hidden = isSignedIn() || isSigningIn;
  stream.want(false);
  tendStream();
  if (isSignedIn()) {
    fill(part("gate"));
    route();
  } else {
    closeScreen();
    catalog.clear();
    clearCache();
    fill(part("gate"), !isSigningIn && gate(problem, enter));
  }
}

/** @param {string} secret */
async function enter(secret) {
  isSigningIn = true;
  try {
    await signIn(secret);
    isSigningIn = false;
  } catch (error) {
    isSigningIn = false;
    if (!isSignedIn()) showAppOrGate(messageOf(error));
    if (!isRefusal(error)) {
      toast(
        "The link could not be checked.",
        button("Try again", () => enter(secret)),
      );
    }
  }
}

/**
 * Takes a secret out of the address, and so out of the history, before anything else.
 * @param {string} address What replaces it.
 */
function takeSecret(address) {
  const secret = secretIn(location.hash);
  if (!secret) return;
  history.replaceState(null, "", address);
  enter(secret);
}

/** @param {KeyboardEvent} event */
function takeShortcut(event) {
  if (!isSignedIn() || event.isComposing || document.querySelector("dialog")) return;
  const target = /** @type {Element} */ (event.target);
  const isPlain =
    !target.matches("input, textarea, select") && !event.ctrlKey && !event.metaKey && !event.altKey;
  const command = hasCommandKey(event) && !event.shiftKey ? event.key : "";
  /**
   * On a narrow screen the list must be brought back first.
   * @param {() => unknown} focus
   */
  const inList = (focus) => {
    if (getComputedStyle(part("sidebar")).visibility === "hidden") {
      history.pushState(null, "", "#/");
      route();
    }
    focus();
  };
  if (command === "k" || (isPlain && event.key === "/")) inList(focusSearch);
  else if (command === "e" && note) note.togglePreview();
  else if (command === "s" && note) toast("Notes are saved as you type.");
  else if (isPlain && event.key === "n") newNoteHere();
  else if (event.key === "Escape" && target !== part("search")) inList(focusList);
  else return;
  event.preventDefault();
}

takeSecret("/");
addEventListener("hashchange", (event) => {
  takeSecret(secretIn(event.oldURL) ? "/" : event.oldURL);
  route();
});
addEventListener("keydown", takeShortcut);
addEventListener("online", tendStream);
addEventListener("pageshow", tendStream);
document.addEventListener("visibilitychange", tendStream);
outbox.changed.listen(() => document.hidden && !outbox.isBusy && tendStream());
tokenChanged.listen(() => showAppOrGate());
notices.listen(toast);
installation.updated.listen(() =>
  toast(
    "The app was updated.",
    button("Reload", () => location.reload()),
  ),
);

startList();
startSidebar();
showAppOrGate();
catalog.load();
outbox.sweep();
// Storing the page takes all of the browser's connections for a moment, so the list goes first.
const listed = new Promise((resolve) =>
  stream.messages.listen(({ type }) => type === "notes" && resolve(null)),
);
Promise.race([listed, pause(LIST_HEAD_START_MILLIS)]).then(() => installation.start());
