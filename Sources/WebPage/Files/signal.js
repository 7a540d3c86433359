// Small tools for things that happen later.

/**
 * Tells its listeners that something has happened.
 * @template [Value=void]
 */
export class Signal {
  /** @type {Set<(value: Value) => void>} */
  #listeners = new Set();

  /** @param {(value: Value) => void} listener @param {AbortSignal} [until] */
  listen(listener, until) {
    if (until?.aborted) return;
    this.#listeners.add(listener);
    until?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  /** @param {Value} value */
  send(value) {
    for (const listener of [...this.#listeners]) listener(value);
  }
}

/** @param {number} millis @returns {Promise<void>} */
export const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/**
 * A signal that aborts after a time.
 * @param {number} millis
 */
export function deadline(millis) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), millis);
  return controller.signal;
}

/**
 * Returns a function that asks for `work` to be done. One run is under way at a time, and all that is asked
 * during it, or in the rest after it, makes one more.
 * @param {() => Promise<unknown> | void} work
 * @param {number} [restMillis]
 * @returns {() => Promise<void>} Resolves when no run is left to do.
 */
export function coalesced(work, restMillis = 0) {
  let isWanted = false;
  /** @type {Promise<void> | null} */
  let running = null;
  const run = async () => {
    await null;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
        if (restMillis > 0) await pause(restMillis);
      }
    } finally {
      running = null;
    }
  };
  return () => {
    isWanted = true;
    return (running ??= run());
  };
}

/** Returns a function that runs jobs one after another. A job's failure is its caller's alone. */
export function queue() {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** @template Result @param {() => Promise<Result>} job */
  function add(job) {
    const result = last.then(job);
    last = result.catch(() => {});
    return result;
  }
  return add;
}
