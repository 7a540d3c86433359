// Keeps the page's files, so that it opens without the machine. Requests to /api never pass through here.
// The machine appends the page's version to this file, so the browser installs it again after an upgrade.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

async function install() {
  /** @type {{version: string, files: string[]}} */
  const { version, files } = await (await fetch("/page.json", { cache: "no-cache" })).json();
  const cache = await caches.open(`page-${version}`);
  await cache.addAll(files.map((file) => new Request(file, { cache: "no-cache" })));
  // Only now that all files are here do the old ones go, so a page is never made of two versions.
  for (const name of await caches.keys()) {
    if (name !== `page-${version}`) await caches.delete(name);
  }
  await worker.skipWaiting();
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const { origin, pathname } = new URL(request.url);
  if (request.method !== "GET" || origin !== location.origin) return;
  if (pathname.startsWith("/api/") || pathname === "/authority.crt" || pathname === "/page.json") return;
  event.respondWith(caches.match(pathname, { ignoreVary: true }).then((kept) => kept ?? fetch(request)));
});
