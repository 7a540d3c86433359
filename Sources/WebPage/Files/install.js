// Whether the page can open offline, and putting it on the home screen.

import { Signal } from "./signal.js";

class Installation {
  /** @type {"preparing" | "ready" | "unavailable"} */
  offline = "preparing";
  /**
   * The browser's offer to install the page, where it makes one.
   * @type {(Event & {prompt(): void}) | null}
   */
  offer = null;
  /** @type {Signal} */
  changed = new Signal();
  /**
   * Sent when a newer page has been stored than the one that is running.
   * @type {Signal}
   */
  updated = new Signal();

  constructor() {
    addEventListener("beforeinstallprompt", (event) => {
      event.preventDefault();
      this.offer = /** @type {Event & {prompt(): void}} */ (event);
      this.changed.send();
    });
    addEventListener("appinstalled", () => {
      this.offer = null;
      // Browsers grant this to an installed page without asking. It keeps them from clearing unsent edits.
      navigator.storage?.persist?.();
      this.changed.send();
    });
  }

  get isInstalled() {
    return matchMedia("(display-mode: standalone)").matches;
  }

  /** Browsers refuse a service worker under a certificate that they do not trust. */
  async start() {
    try {
      const workers = navigator.serviceWorker;
      if (workers.controller) {
        this.offline = "ready";
        workers.addEventListener("controllerchange", () => this.updated.send());
      }
      const registration = await workers.register("/sw.js");
      const { installing } = registration;
      if (installing && !registration.active) {
        await new Promise((resolve, reject) =>
          installing.addEventListener("statechange", () => {
            if (installing.state === "activated") resolve(null);
            if (installing.state === "redundant") reject(new Error("The page's files could not be stored."));
          }),
        );
      }
      this.offline = "ready";
    } catch {
      if (this.offline !== "ready") this.offline = "unavailable";
    }
    this.changed.send();
  }
}

export const installation = new Installation();
