import { z } from "zod";
import { event, strings } from "./values.ts";

// The events about what agents are told, and what an issue waits for. They are stored, like all others.

export const lessonSchema = z.object({ text: z.string(), by: z.string() });

export const clearedBlockersSchema = z.record(z.string(), z.enum(["done", "waived"]));

const forgeBlocker = z.object({ number: z.number(), repo: z.string().optional(), state: z.enum(["open", "closed"]) });

export const CONTEXT_EVENTS = [
  /** A comment that was heard has been edited or, with no `body`, deleted. */
  event("comment_changed", { id: z.number(), body: z.string().optional() }),
  /** An outsider's comment, as it stood when a trusted person vouched for it with `/include`. */
  event("included", { id: z.number(), author: z.string(), body: z.string(), on: z.number().optional() }),
  /** The author of each comment on the issue that reaches no prompt. */
  event("comments_left_out", { authors: strings }),
  /** The names of the files that the latest run was given, and of those that it was not. */
  event("attachments_read", { given: strings, leftOut: z.array(z.object({ name: z.string(), reason: z.string() })) }),
  /** The first time that the network refused this, to an agent or a command. `entry` is what `network.allow` lacked. */
  event("host_refused", { entry: z.string() }),

  event("lesson_taught", lessonSchema.shape),
  /** These two are about the first lesson that is still to be filed. With no `number`, the forge refused it. */
  event("filing_lesson", {}),
  event("lesson_filed", { number: z.number().optional() }),

  /** The labels that count for `by_label`, the base that they name, and those that no trusted person applied. */
  event("label_settings", { labels: strings, base: z.string().optional(), ignored: strings }),
  /** An epic's open children have been given these. */
  event("children_labelled", { labels: strings }),
  /** A label has changed the base after work began. */
  event("base_changed", { from: z.string(), to: z.string() }),
  event("plan_outdated", { reason: z.string() }),

  /** The forge's own dependencies. */
  event("blocked_by", { blockers: z.array(forgeBlocker) }),
  event("blockers_cleared", { blockers: clearedBlockersSchema }),
] as const;
