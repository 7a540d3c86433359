// Requests to the machine that serves this page, and the token that signs them.

import { browserName } from "./format.js";
import { Signal } from "./signal.js";

const TOKEN_KEY = "token";
const UNREACHABLE = "The machine cannot be reached. Check that it is on and on this network, then try again.";

export class Failure extends Error {
  /** @param {string} message @param {number} status That of HTTP, or 0 if no answer came. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Whether the same request can never succeed.
 * @param {unknown} error
 */
export const isRefusal = (error) =>
  error instanceof Failure && [400, 403, 404, 409, 413].includes(error.status);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * For work in the background that is tried again anyway. A fault of the page's is not hidden.
 * @param {unknown} error
 */
export function ignoreFailure(error) {
  if (!(error instanceof Failure)) throw error;
}

/**
 * Sent when this browser signs in, or is signed out.
 * @type {Signal}
 */
export const tokenChanged = new Signal();

let token = "";
try {
  token = localStorage.getItem(TOKEN_KEY) ?? "";
} catch {
  // The browser forbids storage, so a sign-in lasts as long as the tab.
}

export const isSignedIn = () => token !== "";

/** @param {string} value */
function setToken(value) {
  token = value;
  try {
    if (value) localStorage.setItem(TOKEN_KEY, value);
    else localStorage.removeItem(TOKEN_KEY);
  } catch {
    // As above.
  }
  tokenChanged.send();
}

addEventListener("storage", (event) => {
  if (event.key !== TOKEN_KEY) return;
  token = event.newValue ?? "";
  tokenChanged.send();
});

/** @type {Set<AbortController>} */
const underWay = new Set();

/** Fails the requests that are under way. On a dead link they would otherwise hang for minutes. */
export function abandonRequests() {
  for (const controller of underWay) controller.abort();
}

/**
 * @template Result
 * @param {string} path
 * @param {{body?: BodyInit, signal?: AbortSignal, as?: string}} options `as` is another token to use.
 * @param {(response: Response) => Promise<Result>} read
 */
async function request(path, { body, signal, as = token }, read) {
  const controller = new AbortController();
  const abort = () => controller.abort();
  underWay.add(controller);
  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();
  try {
    const headers = new Headers(as ? { Authorization: `Bearer ${as}` } : {});
    if (body) {
      headers.set("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");
    }
    const method = body ? "POST" : "GET";
    const response = await reached(fetch(path, { method, headers, body, signal: controller.signal }));
    if (response.ok) return await read(response);
    if (response.status === 401 && as && as === token) setToken("");
    // An error without our JSON comes from a proxy, and says nothing about the request.
    const { failure } = await reached(response.json());
    throw new Failure(failure ?? UNREACHABLE, failure ? response.status : 0);
  } finally {
    underWay.delete(controller);
    signal?.removeEventListener("abort", abort);
  }
}

/**
 * Makes a `Failure` of the network's errors.
 * @template Value
 * @param {Promise<Value>} transfer
 */
const reached = (transfer) => transfer.catch(() => Promise.reject(new Failure(UNREACHABLE, 0)));

/** @param {Response} response @param {(line: any) => void} take Is given each line of JSON as it arrives. */
async function readLines(response, take) {
  const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
  const decoder = new TextDecoder();
  let rest = "";
  for (let part = await reached(reader.read()); !part.done; part = await reached(reader.read())) {
    const lines = decoder.decode(part.value, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) if (line) take(JSON.parse(line));
  }
}

/** @param {string} route @param {object} body @param {AbortSignal} [signal] @returns {Promise<any>} */
export const post = (route, body, signal) =>
  request(`/api/${route}`, { body: JSON.stringify(body), signal }, (response) => reached(response.json()));

/**
 * Runs one of notefolder's commands, and returns what `--json` would print.
 * @param {string} command
 * @param {object} [fields]
 * @param {{signal?: AbortSignal, interim?: (value: any) => void}} [options] Aborting cancels the command.
 * @returns {Promise<any>}
 */
export function call(command, fields = {}, options = {}) {
  const { signal, interim } = options;
  return request("/api/call", { body: JSON.stringify({ command, ...fields }), signal }, async (response) => {
    /** @type {{result?: object, failure?: string}} */
    const outcome = {};
    await readLines(response, (line) =>
      line.interim ? interim?.(line.interim) : Object.assign(outcome, line),
    );
    if (outcome.result) return outcome.result;
    throw new Failure(outcome.failure ?? UNREACHABLE, outcome.failure ? 400 : 0);
  });
}

/**
 * Lasts as long as the stream.
 * @param {AbortSignal} signal
 * @param {(message: any) => void} take
 */
export const readStream = (signal, take) =>
  request("/api/stream", { signal }, (response) => readLines(response, take));

/**
 * A name that is not UTF-8 has no spelling in an address.
 * @param {string} text
 */
const encoded = (text) => encodeURIComponent(text.replace(/\p{Surrogate}/gu, "\ufffd"));

/** @param {string} path */
export const download = (path) =>
  request(`/api/file?path=${encoded(path)}`, {}, (response) => reached(response.blob()));

/** @param {string} note @param {File} file @returns {Promise<{path: string, name: string}>} */
export const upload = (note, file) =>
  request(`/api/file?note=${note}&name=${encoded(file.name)}`, { body: file }, (reply) =>
    reached(reply.json()),
  );

/** @param {string} as */
const revoke = (as) => request("/api/sign-out", { body: "{}", as }, async () => {});

/**
 * Trades a link's secret for a token, which replaces any that this browser had.
 * @param {string} secret
 */
export async function signIn(secret) {
  const body = JSON.stringify({ secret, name: browserName(navigator.userAgent) });
  const reply = await request("/api/sign-in", { body, as: "" }, (response) => reached(response.json()));
  const former = token;
  setToken(reply.token);
  if (former) revoke(former).catch(ignoreFailure);
}

/** Forgets the token, even if it throws because the machine could not be told. */
export function signOut() {
  const former = token;
  setToken("");
  return revoke(former);
}
