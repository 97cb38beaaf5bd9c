// Watches a running pipeline from outside: through the commands, the server, the agent and `notify_url`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { answer, BLOCKED, BRIEF, HANG, QUESTION, split, VAGUE } from "./answers.ts";
import { jsonFacts } from "./json-facts.ts";
import { listen } from "./listen.ts";
import { createClient, SECRETS } from "./observe-http.ts";
import { type Rules, rulesOf } from "./schema-rules.ts";
import { type Row, type Site, until } from "./site.ts";

const BRIEF_WITH_LISTS = answer({
  ...BRIEF,
  user_needs: ["a"],
  competitors: ["b"],
  open_questions: ["c"],
  known_unknowns: ["d"],
});
const PLAN = { outcome: "plan", summary: "Export.", steps: ["a"], acceptance_criteria: ["b"], assumptions: ["c"] };

const SCRIPTS = {
  "Every role": {
    "triage-1": `${VAGUE}; env > "$site/agent.env"; ls > "$site/agent.ls"`,
    "discover-1": BRIEF_WITH_LISTS,
    "discover_check-1": answer({ passed: false, findings: ["Too thin."] }),
    "discover-2": BRIEF_WITH_LISTS,
    "shape-1": answer(QUESTION),
    "plan-1": answer({ ...PLAN, complexity_score: 8, sub_issues: null }),
    "review-1": answer({ verdict: "approve", summary: "Good.", findings: ["A small thing."] }),
  },
  Epic: { "plan-1": split("Asking child", "Waiting child") },
  "Asking child": { "plan-1": `${BLOCKED}; usage='"input_tokens":900,"output_tokens":100'` },
  Hanging: { "implement-1": "echo bad > bad.txt", "implement-2": "exit 1", "implement-3": HANG },
  Unavailable: Object.fromEntries([1, 2, 3, 4].map((turn) => [`triage-${turn}`, "exit 75"])),
};

/** The issues are filed during a pause, so the first child always comes after them. */
const [EVERY_ROLE, EPIC, HANGING, CHILD] = [1, 2, 3, 4];

async function commandFacts(site: Site, issues: number[]): Promise<string[]> {
  const ofIssue = (number: number) => ["issue show", "explain", "logs", "diff"].map((name) => `${name} ${number}`);
  const commands = ["status", "status --all", "inbox", "report", ...issues.flatMap(ofIssue)];
  const values = await site.json(commands.map((command) => command.split(" ")));
  return commands.flatMap((command, n) => jsonFacts(`hydraflow ${command.replace(/\d+/, "N")} --json`, values[n]));
}

function agentFacts(site: Site): { facts: string[]; rules: Rules } {
  const read = (name: string) => readFileSync(join(site.folder, name), "utf8");
  const requests = site.requests(EVERY_ROLE);
  const facts = requests.flatMap((request) => [
    ...jsonFacts("an agent's request", { ...request, schema: {} }),
    `an agent's request for ${request.role} has protocol ${request.protocol}, and writable ${request.writable}`,
  ]);
  const variables = read("agent.env").match(/^(PATH|HOME|TMPDIR|FOR_AGENT|FOR_ALL)(?==)/gm) ?? [];
  facts.push(...variables.map((name) => `an agent gets ${name}`), `an agent starts beside ${read("agent.ls").trim()}`);
  return { facts, rules: Object.assign({}, ...requests.map(({ role, schema }) => rulesOf(schema, `answers.${role}`))) };
}

/** `site` is new, on the local forge. Each look is taken while nothing moves, so that it finds the same every time. */
export async function observeRun(site: Site): Promise<{ facts: string[]; rules: Rules }> {
  const facts: string[] = [];
  const receiver = await listen(async (request) => {
    facts.push(...jsonFacts(`${request.method} to notify_url`, await json(request)));
    return 200;
  });
  site.initialise({
    agent: { kind: "command", command: ["bash", join(site.folder, "agent.sh")], env: ["FOR_AGENT"] },
    workspace: { env: ["FOR_ALL"] },
    notify_url: receiver.origin,
    check_command: "! cat bad.txt",
    merge: "manual",
  });
  for (const [title, runs] of Object.entries(SCRIPTS)) site.script(title, runs);

  const running = site.start(["run", "--port", "0"], { ...SECRETS, FOR_AGENT: "1", FOR_ALL: "1" });
  let log = "";
  running.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const [origin] = await until("`run` prints its address", () => /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(log));
  const { send, peek, readAll, tryEdges, follow } = createClient(origin, facts);
  const events = await follow();
  const waits = (title: string, cause: string) =>
    until(`"${title}" waits for ${cause}`, async () => {
      const row = (await peek("/api/status")).issues.find((issue: Row) => issue.title === title);
      return row?.waiting?.for === cause;
    });
  const look = async (...issues: number[]) => {
    await readAll(issues);
    facts.push(...(await commandFacts(site, issues)));
  };
  const comment = (number: number, body: object) => send(`POST /api/issues/${number}/comments`, body);

  await send("POST /api/pause");
  await send("POST /api/issues", { title: "Every role", body: "Text", labels: ["hitl-escalation"] });
  for (const title of ["Epic", "Hanging"]) await send("POST /api/issues", { title, labels: ["hydraflow-plan"] });
  await until("the pause is announced", () => events.text().includes('"scope"'));
  // The status shows them as waiting by their labels alone, before they have cards.
  await until("all three wait", async () => {
    return (await peek("/api/board")).cards.filter((card: Row) => card.waiting).length === 3;
  });
  await send("GET /api/board while paused");
  await send("POST /api/resume");
  await waits("Every role", "choice");
  await waits("Asking child", "answer");
  await waits("Waiting child", "dependency");
  await until("the third attempt hangs", () => site.requests(HANGING).length === 4);
  await look(EVERY_ROLE, EPIC, HANGING, CHILD);

  const { id: request } = (await peek("/api/inbox")).items.find(({ number }: Row) => number === EVERY_ROLE);
  await comment(EVERY_ROLE, { body: "/choose B", request });
  await comment(CHILD, { body: "/pause" });
  await comment(EPIC, { body: "/steer Keep it small." });
  await waits("Every role", "merge_approval");
  await send(`POST /api/issues/${EVERY_ROLE}/comments on a settled request`, { body: "A", request });
  await until("the pause is heard", async () => (await peek(`/api/issues/${CHILD}`)).paused);
  await until("the guidance is heard", async () => (await peek(`/api/issues/${EPIC}`)).steering.length);
  await readAll([EVERY_ROLE, EPIC, CHILD]);

  await comment(EVERY_ROLE, { body: "/approve" });
  await until("the merge is announced", () => /"finishedAt":\d/.test(events.text()));
  await look(EVERY_ROLE);
  facts.push(...events.facts());
  const { explanation } = await peek(`/api/issues/${CHILD}`);
  facts.push(`an agent's 900 input and 100 output tokens count as ${explanation.unpriced_tokens}`);

  await tryEdges();
  await send("POST /api/issues", { title: "Unavailable" });
  await waits("Unavailable", "provider");
  facts.push(`a second hydraflow run exits with ${(await site.start(["run", "--until-idle"])).exitCode}`);
  running.kill("SIGINT");
  facts.push(`hydraflow run exits on Ctrl-C with ${(await running).exitCode}`);
  receiver.close();

  const agent = agentFacts(site);
  return { facts: [...facts, ...agent.facts], rules: agent.rules };
}
