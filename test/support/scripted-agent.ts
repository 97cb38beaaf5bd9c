import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

/** One request to the agent, with the means to act in its workspace. */
export interface Call {
  role: string;
  issue: { number: number; title: string };
  prompt: string;
  writable: boolean;
  budget_usd: number;
  directory: string;
  env: Record<string, string>;
  /** How many calls of this role this issue had before. */
  nth: number;
  read(path: string): string;
  write(path: string, text: string): void;
  /** Resolves when the agent's process has gone. A handler that awaits it is an agent that never answers. */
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

/** What relay-agent.sh sends. */
function readRequest(socket: Socket) {
  return new Promise<Omit<Call, "nth" | "read" | "write" | "ended">>((resolve) => {
    let received = "";
    socket.setEncoding("utf8").on("data", (chunk) => {
      received += chunk;
      const [head = "", request] = received.split("\0\0");
      if (!request?.endsWith("\0")) return;
      const [directory, ...variables] = head.split("\0");
      const env = Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s)));
      resolve({ ...JSON.parse(request.slice(0, -1)), directory, env });
    });
  });
}

/** A scripted `command` agent. With no script for `implement`, it writes `issue-N.txt`. Each run costs ten cents. */
export async function startScriptedAgent(script: Script) {
  const calls: Call[] = [];
  const errors: unknown[] = [];

  async function answer(call: Call): Promise<Raw> {
    const entry = script[call.role];
    const handler = Array.isArray(entry) ? entry[Math.min(call.nth, entry.length - 1)] : entry;
    if (call.role === "implement" && typeof handler !== "function") {
      call.write(`issue-${call.issue.number}.txt`, `attempt ${call.nth}\n`);
    }
    const result = typeof handler === "function" ? await handler(call) : handler;
    if (result instanceof Raw) return result;
    return new Raw(`working\n${JSON.stringify({ answer: { ...USUAL[call.role], ...result }, cost_usd: 0.1 })}\n`);
  }

  const server = createServer(async (socket) => {
    const ended = new Promise((resolve) => socket.on("close", () => resolve(undefined)).on("error", () => {}));
    const request = await readRequest(socket);
    const call: Call = {
      ...request,
      nth: calls.filter((other) => other.role === request.role && other.issue.number === request.issue.number).length,
      read: (path) => readFileSync(join(request.directory, path), "utf8"),
      write: (path, text) => {
        mkdirSync(dirname(join(request.directory, path)), { recursive: true });
        writeFileSync(join(request.directory, path), text);
      },
      ended,
    };
    calls.push(call);
    const reply = await answer(call).catch((error) => {
      errors.push(error);
      return new Raw("", 1);
    });
    socket.end(`${reply.exit}\n${reply.stdout}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    if (errors.length > 0) throw errors[0];
  });

  const { port } = server.address() as { port: number };
  const command = ["bash", "--norc", fileURLToPath(new URL("relay-agent.sh", import.meta.url)), String(port)];
  return { calls, settings: { kind: "command", command } };
}
