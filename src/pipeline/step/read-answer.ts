import { type Parsed, parseAnswer, type Role } from "../../domain/answers.ts";
import { redactAll } from "../../domain/rules/secrets.ts";
import type { RunSpec } from "./step.ts";

type Expected<R extends Role> = Pick<RunSpec<R>, "role" | "reject">;

/** What the agent is asked to repair in its answer, if anything. */
export function problemWith<R extends Role>(expected: Expected<R>, raw: unknown): string | undefined {
  const parsed = validate(expected, raw);
  return parsed.ok ? undefined : parsed.problem;
}

/** A run's final answer, cleared of secrets, since it may be printed or become a commit's message. */
export function readAnswer<R extends Role>(expected: Expected<R>, raw: unknown, secrets: readonly string[]): Parsed<R> {
  const parsed = validate(expected, redactAll(raw, secrets));
  return parsed.ok ? parsed : { ok: false, problem: `The answer is not valid: ${parsed.problem}` };
}

function validate<R extends Role>({ role, reject }: Expected<R>, raw: unknown): Parsed<R> {
  const parsed = parseAnswer(role, raw);
  const problem = parsed.ok ? reject?.(parsed.answer) : undefined;
  return problem === undefined ? parsed : { ok: false, problem };
}
