// Carries one draft to the machine, and the machine's changes to the editor.
//
// While its note is in the editor and the stream is open, that is done live, an edit at a time. Whatever is
// left when either ends goes as a save. One request is under way at a time, and the draft is stored before it
// leaves.

import { call, Failure, ignoreFailure, isRefusal, messageOf, post } from "./api.js";
import { cacheText } from "./cache.js";
import { catalog, takesNeighbours } from "./catalog.js";
import { Draft } from "./draft.js";
import { directoryOf } from "./paths.js";
import { coalesced, pause, Signal } from "./signal.js";
import { stream } from "./stream.js";
import { Ruler } from "./text.js";

/** @typedef {import("./text.js").Splice} Splice */
/**
 * @typedef {object} View What a courier needs of the editor.
 * @property {boolean} isComposing
 * @property {(splices: Splice[]) => void} follow
 * @property {() => number[]} selection The end that stays, and the end that moves.
 */

const RETRY_MILLIS = 2000;
/** The machine answers within about a second. After this long, the live buffer is given up for a save. */
const PATIENCE_MILLIS = 10_000;
/** Each save is a version, so where live editing is refused, typing is gathered for this long. */
const GATHER_MILLIS = 700;
/** The first refusal may only mean that the machine no longer knows our version. */
const MOST_LIVE_REFUSALS = 2;

/**
 * Things that the person should be told, whatever is on the screen.
 * @type {Signal<string>}
 */
export const notices = new Signal();

let lastBuffer = 0;

export class Courier {
  /** @type {View | null} */
  view = null;
  /** Why the machine will not take the draft, if it has said so. */
  refusal = "";
  /** Whether the last request failed, and is to be sent again. */
  isRetrying = false;
  isReadOnly = false;
  /** @type {Signal} */
  changed = new Signal();

  /** @type {{number: number, isOpen: boolean} | null} */
  #buffer = null;
  #liveRefusals = 0;
  /** The version that the list had when the text was last read, if live editing is refused. */
  #readFor = "";
  #cachedVersion = "";
  #cursorHasMoved = false;
  #isDiscarded = false;
  #patience = 0;
  #life = new AbortController();
  #onDone;

  /**
   * @param {import("./draft-store.js").DraftFile} file
   * @param {() => void} onDone Is called once all is delivered and no editor shows the draft.
   */
  constructor(file, onDone) {
    this.file = file;
    this.draft = new Draft(file.state);
    this.#onDone = onDone;
    const until = this.#life.signal;
    stream.changed.listen(() => this.#streamChanged(), until);
    stream.messages.listen((message) => this.#take(message), until);
    catalog.changed.listen(() => this.#buffer ?? this.advance(), until);
  }

  get state() {
    return this.draft.state;
  }

  /** @param {View | null} view */
  attach(view) {
    this.view = view;
    this.#liveRefusals = 0;
    this.#close();
    if (view && !this.draft.isDirty) this.#store();
    this.advance();
  }

  /** @param {Splice} splice */
  type(splice) {
    this.draft.type(splice);
    this.refusal = "";
    this.#cursorHasMoved = true;
    this.#store();
    this.changed.send();
    this.advance();
  }

  cursorMoved() {
    this.#cursorHasMoved = true;
    if (this.#buffer?.isOpen) this.advance();
  }

  /** Takes in what the machine has sent, as far as composition allows. */
  catchUp() {
    const { on, trail } = this.state;
    const steps = trail.length;
    const changes = this.draft.catchUp(!this.view?.isComposing);
    for (const splices of changes) this.view?.follow(splices);
    if (on === this.state.on && steps === this.state.trail.length && changes.length === 0) return;
    this.#store();
    this.changed.send();
  }

  compositionEnded() {
    this.catchUp();
    this.advance();
  }

  /**
   * Changes the title of a note that the machine has yet to make.
   * @param {string} title
   */
  retitlePlan(title) {
    if (!this.state.plan) return;
    this.state.plan.title = this.state.title = title;
    this.refusal = "";
    this.#store();
    this.changed.send();
    this.advance();
  }

  /** Throws the draft away, unsent. */
  async discard() {
    this.#isDiscarded = true;
    this.#close();
    await this.file.remove();
    this.#finish();
  }

  /** Resolves once the machine has everything, and fails if it cannot be expected to soon. */
  async delivered() {
    for (let waited = 0; this.draft.isDirty; waited += 50) {
      if (stream.state === "lost" || this.refusal || waited > PATIENCE_MILLIS) {
        throw new Failure("This note has edits that are not sent yet. Try again once it says “Saved”.", 0);
      }
      await pause(50);
    }
  }

  /** Does whatever is due. */
  advance = coalesced(async () => {
    if (this.#isDiscarded || this.#life.signal.aborted) return;
    try {
      if (stream.isOpen && !this.refusal) await (this.#buffer ? this.#sendLive() : this.#connect());
      if (this.isRetrying) {
        this.isRetrying = false;
        this.changed.send();
      }
    } catch (error) {
      ignoreFailure(error);
      this.isRetrying = !isRefusal(error);
      if (this.isRetrying) setTimeout(this.advance, RETRY_MILLIS);
      else this.refusal = messageOf(error);
      this.changed.send();
    }
    if (this.view || this.draft.isDirty) return;
    await this.#store();
    if (!this.view && !this.draft.isDirty) this.#finish();
  });

  #finish() {
    this.#life.abort();
    this.file.release();
    this.#onDone();
  }

  /** Stores a dirty draft. A clean one is removed, after its text has gone to the cache. */
  async #store() {
    if (this.#isDiscarded) return;
    const { note, on, trail, text } = this.state;
    const hadFailed = this.file.hasFailed;
    if (this.draft.isDirty) {
      await this.file.write();
    } else {
      if (trail.length === 0 && on !== this.#cachedVersion) {
        this.#cachedVersion = on;
        await cacheText({ id: note, version: on, content: text }, Date.now());
      }
      if (!this.draft.isDirty) await this.file.remove();
    }
    if (this.file.hasFailed !== hadFailed) this.changed.send();
  }

  async #sendLive() {
    const buffer = this.#buffer;
    if (!buffer?.isOpen || !this.view) return;
    const messages = [];
    if (this.draft.hasUnsentTyping) {
      messages.push({ type: "edit", buffer: buffer.number, ...this.draft.takeEdit() });
    }
    if (this.#cursorHasMoved) {
      const ruler = new Ruler(this.state.text);
      const [start, end] = this.view.selection().map((offset) => ruler.position(offset));
      messages.push({ type: "cursor", buffer: buffer.number, ranges: [{ start, end }] });
      this.#cursorHasMoved = false;
    }
    if (messages[0]?.type === "edit") {
      this.#awaitAnswer();
      await this.#store();
    }
    if (messages.length > 0 && buffer === this.#buffer) await stream.send(messages);
  }

  /** Brings the draft to a version that the machine has, and opens it live from there. */
  async #connect() {
    const { draft, state } = this;
    const mayGoLive = () => this.#liveRefusals < MOST_LIVE_REFUSALS;
    if (state.plan) await this.#create(state.plan);
    if (draft.isDirty) {
      if (this.view && !mayGoLive()) await pause(GATHER_MILLIS);
      await this.#save();
    } else if (this.view && (state.trail.length > 0 || this.#liveRefusals > 0)) {
      await this.#readLatest();
    }
    if (!this.view || !stream.isOpen || state.plan || state.trail.length > 0 || !mayGoLive()) return;
    lastBuffer += 1;
    this.#buffer = { number: lastBuffer, isOpen: false };
    this.#awaitAnswer();
    await stream.send([{ type: "open", buffer: lastBuffer, note: state.note, on: state.on }]);
  }

  async #save() {
    await stream.drained();
    const request = this.draft.takeSave();
    await this.#store();
    if (this.#isDiscarded) return;
    try {
      const { version } = await post("save", request);
      this.draft.saved(version);
      this.#readFor = "";
      this.#allowLiveAgain();
    } catch (error) {
      if (!(error instanceof Failure && [404, 409].includes(error.status))) throw error;
      const note = catalog.notes.get(this.state.note);
      const title = `${[...(note?.title ?? this.state.title)].slice(0, 100).join("")} (recovered)`;
      // A note that refuses its very first text would be followed by new ones without end.
      if (this.state.title.endsWith(" (recovered)") && !this.#cachedVersion) throw error;
      this.draft.replan({ title, directory: note && takesNeighbours(note) ? directoryOf(note.path) : "" });
      this.isReadOnly = false;
      this.#cachedVersion = "";
      this.#liveRefusals = 0;
      notices.send(`Your edits could not be saved in their note, so they are kept in a new one: “${title}”.`);
    }
    await this.#store();
    this.changed.send();
    this.advance();
  }

  async #readLatest() {
    const { state } = this;
    const listed = catalog.notes.get(state.note)?.version;
    if (!listed || (listed === this.#readFor && state.trail.length === 0)) return;
    const latest = await post("read", { note: state.note }).catch((error) => {
      if (!isRefusal(error)) throw error;
    });
    if (!latest || this.draft.isDirty || this.view?.isComposing) return;
    this.#readFor = listed;
    this.#allowLiveAgain();
    const splices = this.draft.replace(latest.version, latest.content);
    this.view?.follow(splices);
    await this.#store();
    this.changed.send();
  }

  /** @param {import("./draft.js").Plan} plan */
  async #create(plan) {
    const { state } = this;
    if (state.note === state.id) {
      let made = plan.wasAsked ? await this.#madeBefore(plan) : null;
      plan.wasAsked = true;
      await this.#store();
      made ??= await call("new", {
        title: plan.title,
        ...(plan.directory ? { directory: plan.directory } : {}),
      });
      state.note = made.id;
      await this.#store();
    }
    const { id, path, version, content } = await post("read", { note: state.note }).catch((error) => {
      if (!isRefusal(error)) throw error;
      this.draft.replan({ title: plan.title, directory: plan.directory });
      throw new Failure(messageOf(error), 0);
    });
    catalog.expect({ id, path, version, title: plan.title, modified: new Date().toISOString() });
    const splices = this.draft.created(version, content);
    this.view?.follow(splices);
    await this.#store();
    this.changed.send();
  }

  /**
   * The empty note that an earlier request made, if only its answer was lost.
   * @param {import("./draft.js").Plan} plan
   */
  async #madeBefore(plan) {
    if (!catalog.isComplete) throw new Failure("The list of notes is still arriving.", 0);
    for (const note of catalog.sorted) {
      if (note.title !== plan.title || directoryOf(note.path) !== plan.directory) continue;
      if (!takesNeighbours(note)) continue;
      const text = await post("read", { note: note.id });
      if (text.content === "") return text;
    }
    return null;
  }

  /** @param {any} message */
  #take(message) {
    const buffer = this.#buffer;
    if (!buffer || message.buffer !== buffer.number) return;
    if (message.type === "edit" || message.type === "recorded") {
      this.draft.receive(message);
      this.catchUp();
      return;
    }
    if (message.type === "opened") {
      buffer.isOpen = true;
      this.isReadOnly = Boolean(message.readOnly);
      this.#cursorHasMoved = true;
    } else if (message.type === "closed") {
      this.#liveRefusals += 1;
      this.#forgetBuffer();
    }
    this.changed.send();
    this.advance();
  }

  /** A new version is worth one more try: a deleted note may be back, say. */
  #allowLiveAgain() {
    this.#liveRefusals = Math.min(this.#liveRefusals, MOST_LIVE_REFUSALS - 1);
  }

  #awaitAnswer() {
    clearTimeout(this.#patience);
    this.#patience = setTimeout(() => {
      if (this.#buffer?.isOpen && !this.draft.isDirty) return;
      if (!this.#buffer?.isOpen) this.#liveRefusals += 1;
      this.#close();
      this.advance();
    }, PATIENCE_MILLIS);
  }

  #streamChanged() {
    this.#forgetBuffer();
    this.#liveRefusals = 0;
    this.refusal = "";
    this.changed.send();
    this.advance();
  }

  #close() {
    if (this.#buffer) stream.send([{ type: "close", buffer: this.#buffer.number }]);
    this.#forgetBuffer();
  }

  #forgetBuffer() {
    clearTimeout(this.#patience);
    this.#buffer = null;
    this.draft.resetLive();
  }
}
