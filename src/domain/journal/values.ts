import { z } from "zod";
import { briefSchema, optionSchema } from "../answers.ts";

// The values that events and checkpoints are made of. Like them, these are stored.
// A field may be added if it is optional or has a default; anything else needs a migration.

export const strings = z.array(z.string());

/** The schema of one type of event. */
export function event<Type extends string, Fields extends z.ZodRawShape>(
  type: Type,
  fields: Fields,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Fields> {
  return z.object({ type: z.literal(type), ...fields });
}

/** Why an issue is in `hitl`. `status` gives these words, and each has a row in `people/holds.ts`. */
export const HOLD_CAUSES = [
  "choice",
  "answer",
  "plan_approval",
  "merge_approval",
  "unchecked_approval",
  "protected_approval",
  "text_approval",
  "test_approval",
  "failure",
  "cap",
  "abort",
  "child",
  "blocker",
  "missing_base",
  "reverted",
  "person",
] as const;

/** What else an issue can wait for, while it keeps its stage. */
export const WAIT_CAUSES = [
  "author",
  "retry",
  "provider",
  "setup",
  "budget",
  "paused",
  "global_pause",
  "pull_request_slot",
  "dependency",
  "children",
  "checks",
  "merge",
  "other_installation",
  "forge",
  "error",
  "base",
  "train",
  "conflict",
] as const;

/** What can hold up many issues at once. The inbox lists each such problem once. */
export const PROBLEM_CAUSES = ["error", "forge", "provider", "setup", "base", "budget"] as const;

export const question = z.object({ text: z.string(), options: z.array(optionSchema), recommended: z.number() });
export type Question = z.infer<typeof question>;

export const hold = z.object({
  cause: z.enum(HOLD_CAUSES),
  /** Names the request within its pass, so that the step finds the response when it runs again. */
  key: z.string(),
  detail: z.string(),
  question: question.optional(),
  /** When the pipeline stops waiting and goes on by itself. */
  until: z.number().optional(),
  /** Going on starts the stage over, since its finished runs would only lead back here. */
  afresh: z.boolean().optional(),
});
export type Hold = z.infer<typeof hold>;

export const response = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("choice"), option: z.number() }),
  z.object({ kind: z.literal("reply"), text: z.string() }),
  z.object({ kind: z.literal("approval") }),
  z.object({ kind: z.literal("proceed") }),
  z.object({ kind: z.literal("timeout") }),
]);
export type Response = z.infer<typeof response>;

/** An issue whose merge came right before the base turned red. */
export const suspectSchema = z.object({ number: z.number(), title: z.string() });
export type Suspect = z.infer<typeof suspectSchema>;

export const problemSchema = z.object({
  for: z.enum(PROBLEM_CAUSES),
  /** The same for every issue that it holds up. */
  scope: z.string(),
  needsPerson: z.boolean(),
  suspects: z.array(suspectSchema).optional(),
});
export type Problem = z.infer<typeof problemSchema>;

export const wait = z.object({
  for: z.enum(WAIT_CAUSES),
  detail: z.string(),
  until: z.number().optional(),
  problem: problemSchema.optional(),
});
export type Wait = z.infer<typeof wait>;

/** The bounded loops that send an issue backwards. */
export const cycle = z.enum(["review", "check", "conflict", "route_back"]);
export type Cycle = z.infer<typeof cycle>;

export const usageSchema = z.object({
  costUsd: z.number().optional(),
  inputTokens: z.number().optional(),
  /** How many of the input tokens came from a cache. */
  cachedInputTokens: z.number().optional(),
  outputTokens: z.number().optional(),
});
/** What an agent reported. A missing figure is unknown, not zero. */
export type Usage = z.infer<typeof usageSchema>;

export const runResultSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("answer"), answer: z.unknown() }),
  z.object({ kind: z.literal("failed"), reason: z.string() }),
  z.object({
    kind: z.literal("unavailable"),
    reason: z.string(),
    resetAt: z.number().optional(),
    /** Only a person can end it, as with an expired login. The reason then says how. */
    lasting: z.boolean().optional(),
    /** The first of the run's MCP servers that could not be used. The provider was then not tried. */
    server: z.string().optional(),
  }),
  z.object({ kind: z.literal("stopped") }),
]);
export type RunResult = z.infer<typeof runResultSchema>;

export const gate = z.object({ research: z.boolean(), discover: z.boolean(), reasons: strings });
export type Gate = z.infer<typeof gate>;

export const hints = z.object({ clarityScore: z.number().optional(), needsDiscovery: z.boolean(), reason: z.string() });
export type Hints = z.infer<typeof hints>;

export const direction = z.object({
  text: z.string(),
  source: z.enum(["choice", "reply", "agent", "timeout", "proceed", "turns"]),
});
export type Direction = z.infer<typeof direction>;

export const childState = z.enum(["open", "merged", "closed"]);
export type ChildState = z.infer<typeof childState>;

export const parent = z.object({
  number: z.number(),
  title: z.string(),
  summary: z.string(),
  dependsOn: z.array(z.number()),
});
export type Parent = z.infer<typeof parent>;

export const verdict = z.object({ author: z.string(), approves: z.boolean(), commit: z.string() });
export type Verdict = z.infer<typeof verdict>;

export const rerun = event("rerun", {
  commit: z.string(),
  checks: z.array(z.object({ id: z.string(), name: z.string() })),
  /** They had failed for a red base, or never started, so a pass shows no flake. */
  afterBase: z.boolean().optional(),
});

export const lineCounts = { added: z.number(), removed: z.number() };
export const fileChange = z.object({ path: z.string(), ...lineCounts, binary: z.boolean() });
export type FileChange = z.infer<typeof fileChange>;

export const briefed = z.object({ brief: briefSchema, openFindings: strings });
export const pullRequest = z.object({
  number: z.number(),
  state: z.enum(["open", "merged", "closed"]),
  head: z.string(),
});
