// The bytes of files that are attached and not yet sent. They are too large for `localStorage`, so they are in IndexedDB.

const STORE = "files";
/** Those added in this tab, which can thus be sent even where the browser would not store them. */
const inMemory = new Map<string, Promise<ArrayBuffer>>();

/** It copies the file, which may change on disk before it is sent. It rejects if the file cannot be read. */
export async function keepFile(id: string, file: Blob): Promise<void> {
  const reading = file.arrayBuffer();
  inMemory.set(id, reading);
  const bytes = await reading;
  if (inMemory.has(id)) await inStore((store) => store.put(bytes, id));
}

export async function loadFile(id: string): Promise<Blob | undefined> {
  const bytes = await (inMemory.get(id)?.catch(() => undefined) ?? inStore((store) => store.get(id)));
  return bytes instanceof ArrayBuffer ? new Blob([bytes]) : undefined;
}

export function forgetFile(id: string): void {
  inMemory.delete(id);
  void inStore((store) => store.delete(id));
}

/** Undefined where the browser's storage is full or turned off. */
async function inStore(act: (store: IDBObjectStore) => IDBRequest): Promise<unknown> {
  try {
    const opening = indexedDB.open("drafts");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    const database = await resultOf(opening);
    const request = act(database.transaction(STORE, "readwrite").objectStore(STORE));
    return await resultOf(request).finally(() => database.close());
  } catch {
    return undefined;
  }
}

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
