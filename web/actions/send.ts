import type { QueryKey } from "@tanstack/react-query";
import { useState, useSyncExternalStore } from "react";
import { messageOf } from "../../src/domain/errors.ts";
import type { CommentOutcome } from "../../src/domain/people/comments.ts";
import { ApiError, getJson, isRefusal, postJson } from "../api.ts";
import { queryClient } from "../queries.ts";
import { type DraftFile, removeFile } from "./draft-files.ts";
import { putBack, removeSent } from "./drafts.ts";
import { loadFile } from "./file-store.ts";
import { newKey } from "./new-key.ts";
import { orElse } from "./or-else.ts";
import { SETTLE_MS } from "./steady.ts";

// The one way in which the page changes anything. An action is followed to its end, whichever page is open by then.

/** It is plain data, so that a reload can go on following it. */
export interface Action {
  /** What it acts on. */
  subject: string;
  /** The request that the person saw. */
  request?: string | null;
  path: string;
  body: object;
  /** What to say once it has worked. */
  success: string;
  /** By name, the drafts that go with it. */
  drafts?: Readonly<Record<string, string>>;
  files?: readonly DraftFile[];
  /** The data that it makes out of date. */
  changes: readonly QueryKey[];
}

export interface SentAction extends Action {
  key: string;
  /** `waiting`: its comment is posted, and the pipeline has yet to read it. `unknown`: it may or may not have been done. */
  state: "sending" | "waiting" | "done" | "refused" | "unknown";
  /** Why it was refused. Where that is unknown, why, and whether it is safe to press again. */
  reason?: string;
  /** The id of the comment that it posted. */
  comment?: number;
  /** True until it has ended, the page shows what it changed, and a double tap is over; or until it is overdue. */
  busy: boolean;
}

const STORED_AS = "actions";
const FIRST_POLL_MS = 150;
const SLOWEST_POLL_MS = 2000;
/** The comment may never be read, as when it is deleted, and that must not lock the buttons. */
const OVERDUE_MS = 20_000;
const INTERRUPTED = "The page was closed before an answer came.";
const SAFE_TO_RETRY = "It may or may not have arrived. Pressing again will not do it twice.";
const LOOK_FIRST = "It may have been done all the same, so look before you press again.";

/** The server's response to an action. `id` is that of a comment. */
interface Receipt {
  id?: number;
}

const listeners = new Set<() => void>();
let actions: readonly SentAction[] = [];

/** It does nothing while the last action on that request is busy. */
export function send(action: Action): void {
  const last = actions.findLast(({ subject, request }) => subject === action.subject && request === action.request);
  if (last?.busy) return;
  // With the same key, the server does not act again if the first try did arrive.
  const isRetry = last?.state === "unknown" && contentOf(last) === contentOf(action);
  const sent: SentAction = { ...action, key: isRetry ? last.key : newKey(), state: "sending", busy: true };
  void finish(post(save(sent)));
}

function contentOf({ path, body, files = [] }: Action): string {
  return JSON.stringify([path, body, files]);
}

/** The latest action on the subject, or on that very request of it. A success from an earlier visit is left out. */
export function useAction(subject: string, request?: string | null): SentAction | undefined {
  const all = useSyncExternalStore(subscribe, () => actions);
  const [earlier] = useState(all);
  const last = all.findLast((one) => one.subject === subject && (request === undefined || one.request === request));
  return last?.state === "done" && !last.busy && earlier.includes(last) ? undefined : last;
}

async function post(action: SentAction): Promise<SentAction> {
  const files: File[] = [];
  for (const { id, name } of action.files ?? []) {
    const content = await loadFile(id);
    if (!content)
      return {
        ...action,
        state: "refused",
        reason: `The browser did not keep ${name}. Remove it, and attach it again.`,
      };
    files.push(new File([content], name));
  }
  try {
    return arrived(action, await postJson<Receipt>(action.path, action.body, action.key, files));
  } catch (error) {
    if (isRefusal(error)) return { ...action, state: "refused", reason: messageOf(error) };
    const unanswered = error instanceof ApiError && error.status === 0;
    return { ...action, state: "unknown", reason: `${messageOf(error)} ${unanswered ? SAFE_TO_RETRY : LOOK_FIRST}` };
  }
}

async function arrived(action: SentAction, { id: comment }: Receipt): Promise<SentAction> {
  for (const [name, text] of Object.entries(action.drafts ?? {})) removeSent(name, text);
  // They are on the issue now, even if the pipeline refuses the comment.
  for (const file of action.files ?? []) removeFile(file);
  return comment === undefined ? { ...action, state: "done" } : follow({ ...action, state: "waiting", comment });
}

/** Asks what the pipeline made of the comment, until it has read it. */
async function follow(action: SentAction): Promise<SentAction> {
  const url = new URL(action.path, location.origin);
  url.pathname += `/${action.comment}`;
  save(action);
  const overdue = setTimeout(() => save({ ...action, busy: false }), OVERDUE_MS);
  const outcome = await poll<CommentOutcome>(url.href, ({ state }) => state !== "waiting");
  clearTimeout(overdue);
  if (outcome.state === "refused") for (const [name, text] of Object.entries(action.drafts ?? {})) putBack(name, text);
  return { ...action, ...outcome };
}

async function finish(ending: Promise<SentAction>): Promise<void> {
  const doubleTap = sleep(SETTLE_MS);
  const ended = save(await ending);
  const refreshed = ended.changes.map((queryKey) => queryClient.invalidateQueries({ queryKey }));
  await Promise.all([doubleTap, ...(ended.state === "unknown" ? [] : refreshed)]);
  const released = save({ ...ended, busy: false });
  if (released.state === "unknown") await recover(released);
}

/** Once the server can be reached, asks whether the action did arrive. It is never sent again unasked. */
async function recover(action: SentAction): Promise<void> {
  const { response } = await poll<{ response: Receipt | null }>(`/api/responses/${action.key}`);
  const wasRetried = !actions.includes(action);
  if (response && !wasRetried) await finish(arrived({ ...action, busy: true }, response));
}

async function poll<T>(path: string, isFinal: (answer: T) => boolean = () => true): Promise<T> {
  for (let delay = FIRST_POLL_MS; ; delay = Math.min(delay * 1.5, SLOWEST_POLL_MS)) {
    await sleep(delay);
    const answer = await getJson<T>(path).catch(() => undefined);
    if (answer !== undefined && isFinal(answer)) return answer;
  }
}

function save(action: SentAction): SentAction {
  actions = [...actions.filter(({ key }) => key !== action.key), action];
  const unfinished = actions.filter(({ state }) => state !== "done" && state !== "refused");
  const isLatest = (one: SentAction): boolean => actions.findLast(({ subject }) => subject === one.subject) === one;
  orElse(() => sessionStorage.setItem(STORED_AS, JSON.stringify(unfinished.filter(isLatest))), undefined);
  for (const listener of listeners) listener();
  return action;
}

/** Takes up the actions that a reload of this tab interrupted. */
export function resumeActions(): void {
  const stored: SentAction[] = orElse(() => JSON.parse(sessionStorage.getItem(STORED_AS) ?? "[]"), []);
  for (const action of stored) {
    if (action.state === "waiting") void finish(follow(action));
    else {
      const reason = action.reason ?? `${INTERRUPTED} ${SAFE_TO_RETRY}`;
      void recover(save({ ...action, state: "unknown", reason, busy: false }));
    }
  }
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
