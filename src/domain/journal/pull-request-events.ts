import { z } from "zod";
import { event, strings } from "./values.ts";

// The events of the conversation on a pull request, and of working beside people on its branch. They are stored.

/** What a trusted person or bot wrote on the pull request, and that needs a change or a reply. */
const remark = z.object({
  /** Such as `comment-12`, `review-7` or `inline-40`. Prompts show it under this label. */
  key: z.string(),
  pullRequest: z.number(),
  author: z.string(),
  bot: z.boolean().optional(),
  body: z.string(),
  /** It is part of a request for changes that the implementer has yet to be sent. */
  asksChanges: z.boolean().optional(),
  onLine: z.object({ path: z.string(), line: z.number().optional(), hunk: z.string(), thread: z.string() }).optional(),
  /** What came before it in its thread or, without one, in the conversation. No `author` means the pipeline. */
  earlier: z.array(z.object({ author: z.string().optional(), body: z.string() })),
});
export type Remark = z.infer<typeof remark>;

/** A comment for the pull request. */
export const replySchema = z.object({
  text: z.string(),
  thread: z.string().optional(),
  /** What it answers, to go above the text wherever that does not stand right under it. */
  quote: z.string().optional(),
  /** These people are asked, through the forge, to review it again. */
  reviewers: strings.optional(),
});
export type Reply = z.infer<typeof replySchema>;

/** The implementer's words for the change as a whole. */
export const wordsSchema = z.object({
  title: z.string(),
  /** For the commit that lands. */
  summary: z.string(),
  description: z.string().optional(),
  /** The summary of the latest rework, where that came with no new description. */
  rework: z.string().optional(),
  /** The run that last changed them. */
  run: z.number().optional(),
});
export type Words = z.infer<typeof wordsSchema>;

/** The title, and digests of the description's two parts, as the pipeline last wrote them. */
export const shownTextSchema = z.object({ title: z.string(), digest: z.string(), proof: z.string().optional() });
export type ShownText = z.infer<typeof shownTextSchema>;

/** In `commit`, an agent changed these files of an adopted pull request, whose branch was at `from`. */
export const agentEditSchema = z.object({ commit: z.string(), from: z.string(), paths: strings });
export type AgentEdit = z.infer<typeof agentEditSchema>;

export const PULL_REQUEST_EVENTS = [
  event("remarked", { remark }),
  event("remark_changed", { key: z.string(), body: z.string() }),
  /** Format 1's remark, and the event that ended all that were open. */
  event("requested", { key: z.string(), author: z.string(), text: z.string() }),
  event("requests_passed_on", {}),
  /** `commit` is the head that was left as it is. With `stillOpen`, the implementer is to report on them as well. */
  event("remarks_answered", {
    answers: z.array(z.object({ key: z.string(), reply: z.string().optional() })),
    run: z.number().optional(),
    commit: z.string().optional(),
    stillOpen: z.boolean().optional(),
  }),
  /** Their authors have been told why the open remarks must wait. */
  event("remarks_deferred", {}),
  event("reply", replySchema.shape),
  event("replying", {}),
  event("replied", { key: z.string() }),

  event("described", { words: wordsSchema }),
  event("text_shown", { shown: shownTextSchema }),

  /** The issue is somebody else's pull request. */
  event("pull_request_adopted", {}),
  event("agent_edited", { edit: agentEditSchema }),
  /** The unpushed work builds on this head of the branch. `commit` is that work, if it had to be moved there. */
  event("built_on", { branch: z.string(), commit: z.string().optional() }),
  /** A person pushed this head and moved the issue to review, so it takes the place of any unpushed work. */
  event("taken_over", { head: z.string() }),
] as const;
