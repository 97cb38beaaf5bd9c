import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { commentText } from "../../src/domain/attached-files.ts";
import type { Button } from "../../src/domain/people/buttons.ts";
import { oneLine } from "../../src/domain/text/format.ts";
import type { DraftFile } from "../actions/draft-files.ts";
import type { Action } from "../actions/send.ts";
import { issueKey, issuePath } from "../components/format.ts";

/** What a person may do to an issue, while it waits for that request. */
export type Offer = Pick<InboxItem, "repo" | "number" | "request_id" | "buttons" | "redoable">;

interface CommentRow {
  /** What the button does about typed text and attached files. Only a stop `ignores` it, since that lets nothing go on without it. */
  text: "sends" | "waits" | "ignores";
  /** These take the text, the option's letter or the stage. */
  body(argument: string): string;
  success(argument: string): string;
}

const quoted = (text: string): string => `“${oneLine(text, 36)}”`;

export const COMMENTS: Readonly<Record<Button["action"], CommentRow>> = {
  reply: { text: "sends", body: (text) => text, success: (text) => `Replied ${quoted(text)}.` },
  steer: { text: "sends", body: (text) => `/steer ${text}`, success: (text) => `Steered with ${quoted(text)}.` },
  choose: { text: "waits", body: (letter) => `/choose ${letter}`, success: (letter) => `Chose ${letter}.` },
  redo: { text: "waits", body: (stage) => `/redo ${stage}`, success: (stage) => `Sent back to ${stage}.` },
  approve: { text: "waits", body: () => "/approve", success: () => "Approved." },
  resume: { text: "waits", body: () => "/resume", success: () => "Resumed." },
  pause: { text: "ignores", body: () => "/pause", success: () => "Paused." },
  abort: { text: "ignores", body: () => "/abort", success: () => "Aborted." },
};

/** The comment that a button posts, for the very request that the person saw. */
export function commentAction(
  offer: Offer,
  verb: Button["action"],
  argument: string,
  attached: readonly DraftFile[],
): Action {
  const { repo, number, request_id: request } = offer;
  const { text, body, success } = COMMENTS[verb];
  const files = text === "sends" ? attached : [];
  const words = commentText(argument, files);
  return {
    subject: issueKey(offer),
    request,
    path: `/api${issuePath(offer, "/comments")}`,
    body: { body: body(words), request },
    success: success(words),
    files,
    drafts: text === "sends" ? { [issueKey(offer)]: argument } : {},
    changes: [["inbox"], ["issue", repo, number]],
  };
}
