// The tab's one stream of news from the machine, which connects again by itself.

import { abandonRequests, ignoreFailure, post, readStream } from "./api.js";
import { deadline, queue, Signal } from "./signal.js";

/** The machine pings every ten seconds. */
const SILENCE_MILLIS = 25_000;
const FIRST_RETRY_MILLIS = 250;
const LONGEST_RETRY_MILLIS = 3000;

class Stream {
  /**
   * "lost" lasts through the tries to connect again.
   * @type {"connecting" | "open" | "lost"}
   */
  state = "connecting";
  /** What the machine said first, on the latest stream. */
  hello = { stream: null, name: "", device: "", authority: false };
  /** @type {Signal} */
  changed = new Signal();
  /** @type {Signal<any>} */
  messages = new Signal();

  #isWanted = false;
  /** @type {AbortController | null} */
  #current = null;
  #timer = 0;
  #openedMillis = 0;
  #retryMillis = FIRST_RETRY_MILLIS;
  #inOrder = queue();

  get isOpen() {
    return this.state === "open";
  }

  /**
   * Connects without further waiting, or lets go.
   * @param {boolean} isWanted
   */
  want(isWanted) {
    this.#isWanted = isWanted;
    if (isWanted && !this.#current) this.#connect();
    if (!isWanted) this.#end(this.state === "lost" ? "lost" : "connecting");
  }

  /** Gives the stream up, which ends its live buffer, and soon makes another. */
  drop() {
    const hasLasted = this.isOpen && performance.now() - this.#openedMillis > LONGEST_RETRY_MILLIS;
    if (hasLasted) this.#retryMillis = FIRST_RETRY_MILLIS;
    this.#end("lost");
    if (!this.#isWanted) return;
    this.#timer = setTimeout(() => this.#connect(), this.#retryMillis);
    this.#retryMillis = Math.min(2 * this.#retryMillis, LONGEST_RETRY_MILLIS);
  }

  /**
   * Sends live messages, after all earlier ones. If they may not have arrived, the stream is dropped.
   * @param {object[]} messages
   */
  send(messages) {
    const [current, { stream }] = [this.#current, this.hello];
    return this.#inOrder(async () => {
      if (current !== this.#current || !this.isOpen) return;
      try {
        await post("live", { stream, messages }, deadline(SILENCE_MILLIS));
      } catch (error) {
        ignoreFailure(error);
        if (current === this.#current) this.drop();
      }
    });
  }

  /** Resolves once no live message is on its way. */
  drained() {
    return this.#inOrder(async () => {});
  }

  async #connect() {
    const current = new AbortController();
    this.#current = current;
    this.#expectNews();
    try {
      await readStream(current.signal, (message) => {
        if (current === this.#current) this.#take(message);
      });
    } catch (error) {
      ignoreFailure(error);
    } finally {
      if (current === this.#current) this.drop();
    }
  }

  /** @param {any} message */
  #take(message) {
    this.#expectNews();
    if (message.type === "hello") {
      this.#openedMillis = performance.now();
      this.hello = message;
      this.state = "open";
      this.changed.send();
    }
    this.messages.send(message);
  }

  #expectNews() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(abandonRequests, SILENCE_MILLIS);
  }

  /** @param {"connecting" | "lost"} state */
  #end(state) {
    clearTimeout(this.#timer);
    this.#current?.abort();
    this.#current = null;
    if (state === this.state) return;
    this.state = state;
    this.changed.send();
  }
}

export const stream = new Stream();
