// This browser's IndexedDB. Drafts are the only copy of something; all the rest is a cache.

/**
 * | Store        | Key      | Value                                   |
 * |--------------|----------|-----------------------------------------|
 * | `drafts`     | Draft id | A draft, without its text               |
 * | `draftTexts` | Draft id | A recent text of it                     |
 * | `texts`      | Note id  | `{id, version, content}`                |
 * | `sizes`      | Note id  | `{id, version, size}`, for each of them |
 * | `list`       | "notes"  | The list of notes                       |
 * @typedef {"drafts" | "draftTexts" | "texts" | "sizes" | "list"} StoreName
 * @typedef {Record<StoreName, IDBObjectStore>} Stores
 */

/** @type {StoreName[]} */
export const CACHE_STORES = ["texts", "sizes", "list"];
/** @type {StoreName[]} */
export const DRAFT_STORES = ["drafts", "draftTexts"];

/** @type {Promise<IDBDatabase> | null} */
let opened = null;

/** @returns {Promise<IDBDatabase>} */
function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("notefolder", 1);
    request.onupgradeneeded = () => {
      for (const name of [...CACHE_STORES, ...DRAFT_STORES]) request.result.createObjectStore(name);
    };
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * Runs one transaction, and resolves when it is complete.
 * @template Result
 * @param {StoreName[]} names
 * @param {IDBTransactionMode} mode
 * @param {(stores: Stores) => Result} work
 * @returns {Promise<Result>}
 */
export async function transact(names, mode, work) {
  let transaction;
  try {
    transaction = (await (opened ??= open())).transaction(names, mode);
  } catch (error) {
    // Phones close the connection of a page that is in the background. The next use makes a new one.
    opened = null;
    throw error;
  }
  return completed(transaction, names, work);
}

/**
 * @template Result
 * @param {IDBTransaction} transaction
 * @param {StoreName[]} names
 * @param {(stores: Stores) => Result} work
 * @returns {Promise<Result>}
 */
function completed(transaction, names, work) {
  return new Promise((resolve, reject) => {
    const stores = Object.fromEntries(names.map((name) => [name, transaction.objectStore(name)]));
    transaction.onabort = () => reject(transaction.error);
    try {
      const result = work(/** @type {Stores} */ (stores));
      transaction.oncomplete = () => resolve(result);
    } catch (error) {
      transaction.abort();
      reject(error);
    }
  });
}

/**
 * Undefined if there is none, or it cannot be read.
 * @param {StoreName} name
 * @param {string} key
 */
export const get = (name, key) =>
  transact([name], "readonly", (stores) => stores[name].get(key)).then(
    (read) => read.result,
    () => undefined,
  );

/**
 * Empty if the store cannot be read.
 * @param {StoreName} name
 * @returns {Promise<any[]>}
 */
export const getAll = (name) =>
  transact([name], "readonly", (stores) => stores[name].getAll()).then(
    (read) => read.result,
    () => [],
  );

/**
 * Returns whether it worked, since nothing depends on a cache.
 * @param {(stores: Stores) => void} work
 */
export const changeCache = (work) =>
  transact(CACHE_STORES, "readwrite", work).then(
    () => true,
    () => false,
  );
