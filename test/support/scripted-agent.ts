import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** One request to the agent, with the means to act in its workspace. */
export interface Call {
  role: string;
  issue: { number: number; title: string };
  prompt: string;
  attachments: readonly { name: string; path: string }[];
  writable: boolean;
  may_run: boolean;
  budget_usd: number;
  /** Only an agent in this process is told. */
  withoutServers?: boolean;
  directory: string;
  env: Record<string, string>;
  /** How many calls of this role this issue had before. */
  nth: number;
  read(path: string): string;
  write(path: string, text: string): void;
  remove(path: string): void;
  /** Resolves when the run is stopped. A handler that awaits it is an agent that never answers. */
  ended: Promise<unknown>;
}

/** Return one from a handler to decide the agent's whole output and exit status. */
export class Raw {
  constructor(
    readonly stdout: string,
    readonly exit = 0,
  ) {}
}

/** Its result is laid over the role's usual answer. In a list, the nth call takes the nth, and the last repeats. */
type Handler = object | ((call: Call) => object | undefined | Promise<object | undefined>);
export type Script = Record<string, Handler | Handler[]>;

export const OPTIONS = [
  { title: "CSV download", approach: "A button that exports the table.", tradeoffs: "Manual each time." },
  { title: "Scheduled email report", approach: "A weekly mail.", tradeoffs: "Needs a mail server." },
  { title: "Public REST API", approach: "Token-guarded endpoints.", tradeoffs: "A surface to keep stable." },
];

const USUAL: Record<string, object> = {
  triage: { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: "Clear enough." },
  research: { findings: "The code lives in one file." },
  discover: {
    intent: "People want their data out of the product.",
    affected_area: "The report page",
    acceptance_criteria: ["The data can be taken out."],
    opportunities: ["Add an export."],
    needs_human_choice: false,
  },
  discover_check: { passed: true },
  discover_expand: { queries: ["Who reads the reports?"] },
  shape: { outcome: "ask", question: "How should people get their data?", options: OPTIONS, recommended: 1 },
  shape_check: { passed: true },
  plan: { outcome: "plan", summary: "Add the file.", steps: ["Write it."], acceptance_criteria: ["It is there."] },
  plan_review: { passed: true },
  implement: { outcome: "done", summary: "Added the file.", title: "Add the file" },
  review: { verdict: "approve", summary: "It does what the plan says." },
};

/** A handler that gives this reply to each remark in the prompt. */
export const replyToAll =
  (text: string, more: object = {}) =>
  ({ prompt }: Call) => ({
    replies: [...prompt.matchAll(/^### (\w+-\d+)$/gm)].map(([, to]) => ({ to, text })),
    ...more,
  });

/** An agent's means to read and write the files in a folder. */
export function filesIn(directory: string): Pick<Call, "read" | "write" | "remove"> {
  return {
    read: (path) => readFileSync(join(directory, path), "utf8"),
    write: (path, text) => {
      mkdirSync(dirname(join(directory, path)), { recursive: true });
      writeFileSync(join(directory, path), text);
    },
    remove: (path) => rmSync(join(directory, path), { recursive: true }),
  };
}

/** Answers as the script says. With no script for `implement`, it writes `issue-N.txt`. Each run costs ten cents. */
export function scriptedAgent(script: Script) {
  const calls: Call[] = [];
  const errors: unknown[] = [];
  onTestFinished(() => {
    if (errors.length > 0) throw errors[0];
  });

  async function play(call: Call): Promise<Raw> {
    const entry = script[call.role];
    const handler = Array.isArray(entry) ? entry[Math.min(call.nth, entry.length - 1)] : entry;
    if (call.role === "implement" && typeof handler !== "function") {
      call.write(`issue-${call.issue.number}.txt`, `attempt ${call.nth}\n`);
    }
    const result = typeof handler === "function" ? await handler(call) : handler;
    if (result instanceof Raw) return result;
    return new Raw(`working\n${JSON.stringify({ answer: { ...USUAL[call.role], ...result }, cost_usd: 0.1 })}\n`);
  }

  function answer(request: Omit<Call, "nth">): Promise<Raw> {
    const earlier = calls.filter(({ role, issue }) => role === request.role && issue.number === request.issue.number);
    const call = { ...request, nth: earlier.length };
    calls.push(call);
    return play(call).catch((error) => {
      errors.push(error);
      return new Raw("", 1);
    });
  }

  const callsOf = (role: string, number = 1) =>
    calls.filter((call) => call.role === role && call.issue.number === number);
  const record = {
    ...{ script, calls, callsOf },
    roles: (number = 1) => calls.filter((call) => call.issue.number === number).map((call) => call.role),
    /** The prompt of that role's latest run. */
    prompt: (role: string, number = 1) => callsOf(role, number).at(-1)?.prompt,
  };
  return { answer, record };
}

export type ScriptedAgent = ReturnType<typeof scriptedAgent>;
