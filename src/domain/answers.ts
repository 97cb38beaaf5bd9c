import { z } from "zod";

const text = z.string().trim().min(1);
const list = z.array(z.string()).default([]);
const score = z.number().min(0).max(10);

export const optionSchema = z.object({ title: z.string(), approach: z.string(), tradeoffs: z.string() });
export type Option = z.infer<typeof optionSchema>;

export const childSchema = z.object({
  title: text,
  body: z.string().default(""),
  depends_on: z.array(z.number().int()).default([]),
});
export type Child = z.infer<typeof childSchema>;

const triage = z.object({
  verdict: z.enum(["ready", "park", "close"]),
  clarity_score: score,
  needs_discovery: z.boolean(),
  reason: z.string(),
  questions: list,
  duplicate_of: z.number().int().optional(),
});

export const briefSchema = z.object({
  intent: z.string(),
  affected_area: z.string(),
  acceptance_criteria: z.array(z.string()),
  opportunities: z.array(z.string()),
  needs_human_choice: z.boolean(),
  user_needs: list,
  competitors: list,
  open_questions: list,
  known_unknowns: list,
});
export type Brief = z.infer<typeof briefSchema>;

const judgement = z.object({ passed: z.boolean(), findings: list });

const shape = z
  .object({
    outcome: z.enum(["ask", "settled"]),
    question: z.string().default(""),
    options: z.array(optionSchema).default([]),
    recommended: z.number().int().optional(),
    direction: z.string().default(""),
  })
  .refine((answer) => answer.outcome === "ask" || answer.direction.trim() !== "", {
    path: ["direction"],
    error: "a settled outcome needs a direction",
  });

export const planSchema = z.object({
  outcome: z.enum(["plan", "discover", "blocked", "split", "nothing_to_do"]),
  summary: z.string(),
  complexity_score: score.default(0),
  steps: list,
  acceptance_criteria: list,
  assumptions: list,
  sub_issues: z.array(childSchema).default([]),
  changes_tests: z.array(z.string().max(500)).optional(),
});
export type Plan = z.infer<typeof planSchema>;

/** `to` is the key of a remark on the pull request. */
const replies = z.array(z.object({ to: z.string(), text: z.string() })).optional();

const answers = {
  triage,
  research: z.object({ findings: z.string() }),
  discover: briefSchema,
  discover_check: judgement,
  discover_expand: z.object({ queries: z.array(z.string()) }),
  shape,
  shape_check: judgement,
  plan: planSchema,
  plan_review: judgement,
  implement: z.object({
    outcome: z.enum(["done", "replan", "blocked"]),
    summary: z.string(),
    title: z.string().default(""),
    commit_title: z.string().optional(),
    description: z.string().optional(),
    replies,
  }),
  review: z.object({ verdict: z.enum(["approve", "changes", "replan"]), summary: z.string(), findings: list, replies }),
};

export const roleSchema = z.object(answers).keyof();
export type Role = z.infer<typeof roleSchema>;
export type Answer<R extends Role> = z.infer<(typeof answers)[R]>;

const SCHEMAS: { [R in Role]: z.ZodType<Answer<R>> } = answers;

export type Parsed<R extends Role> = { ok: true; answer: Answer<R> } | { ok: false; problem: string };

export function parseAnswer<R extends Role>(role: R, raw: unknown): Parsed<R> {
  const result = SCHEMAS[role].safeParse(withoutNulls(raw));
  if (result.success) return { ok: true, answer: result.data };
  const problems = result.error.issues.map((issue) => `${issue.path.join(".") || "answer"}: ${issue.message}`);
  return { ok: false, problem: problems.join("; ") };
}

/** The JSON Schema that an agent is given. It names no draft, since Claude Code rejects the current one. */
export function answerSchema(role: Role): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(SCHEMAS[role], { io: "input", target: "draft-7" });
  return schema;
}

/** Models write `null` for a field that does not apply; it means the same as leaving the field out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== "object" || value === null) return value;
  const present = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(present.map(([key, field]) => [key, withoutNulls(field)]));
}
