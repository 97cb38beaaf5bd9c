import { useSyncExternalStore } from "react";
import { orElse } from "./or-else.ts";

// What a person has typed and not yet sent. It is in `localStorage`, so it outlasts the page and every tab has it.

const PREFIX = "draft:";
const listeners = new Set<() => void>();
/** The drafts that the browser would not store, as when its storage is full or turned off. */
const unsaved = new Map<string, string>();

export function useDraft(name: string): [string, (text: string) => void] {
  return [useSyncExternalStore(subscribe, () => readDraft(name)), (text) => writeDraft(name, text)];
}

/** The names of all drafts. */
export function useDraftNames(): string[] {
  const names = useSyncExternalStore(subscribe, () => {
    const keys = orElse(() => Object.keys(localStorage), []);
    return JSON.stringify(keys.flatMap((key) => (key.startsWith(PREFIX) ? key.slice(PREFIX.length) : [])).sort());
  });
  return JSON.parse(names);
}

/** Takes out the text that has been sent, and leaves whatever was typed since. */
export function removeSent(name: string, sent: string): void {
  const draft = readDraft(name);
  if (draft.startsWith(sent)) writeDraft(name, draft.slice(sent.length).trimStart());
}

/** Puts back text that was sent and refused. */
export function putBack(name: string, sent: string): void {
  const draft = readDraft(name);
  writeDraft(name, draft === "" ? sent : `${sent}\n\n${draft}`);
}

export function readDraft(name: string): string {
  return unsaved.get(name) ?? orElse(() => localStorage.getItem(PREFIX + name), null) ?? "";
}

export function writeDraft(name: string, text: string): void {
  try {
    if (text === "") localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, text);
    unsaved.delete(name);
  } catch {
    unsaved.set(name, text);
  }
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  window.addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    window.removeEventListener("storage", listener);
  };
}
