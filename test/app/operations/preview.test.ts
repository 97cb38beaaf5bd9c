import { expect, test, vi } from "vitest";
import { type Choice, preview } from "../../../src/app/operations/preview.ts";
import { report } from "../../../src/app/operations/report.ts";
import { withInstallationApart } from "../../../src/app/wiring/apart.ts";
import { projectNamed } from "../../../src/app/wiring/installation.ts";
import type { Project } from "../../../src/app/wiring/project.ts";
import { previewText } from "../../../src/cli/views/preview.ts";
import { reportText } from "../../../src/cli/views/report.ts";
import { ForgeUnavailable } from "../../../src/domain/errors.ts";
import { sumOf } from "../../../src/domain/report/statistics.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { createGitWorld, createWorld, type WorldOptions } from "../../support/in-process/world.ts";
import { createMachine } from "../../support/machine.ts";
import { type Call, Raw } from "../../support/scripted-agent.ts";

type World = Pick<Awaited<ReturnType<typeof createWorld>>, "project">;
type Options = Partial<Choice> & { signal?: AbortSignal; overall?: object; replace?: Partial<Project> };

const PIPE = {} as NodeJS.WriteStream;

async function previewIn(world: World, { overall, replace, ...options }: Options = {}) {
  const project = { ...(await world.project()), ...replace };
  return preview(project, {
    ...{ numbers: [], labels: [], signal: new AbortController().signal, ...options },
    overall: { ...project.settings, ...overall },
    progress: { onChosen() {}, onStart() {}, onEnd() {} },
  });
}

/** Issues that are in no stage. */
async function addIssues(world: World, count: number) {
  const issues = Array.from({ length: count }, () => ({ title: "Add a file", body: "", labels: [] }));
  await (await world.project()).forge.createIssues(issues);
}

/** A backlog, whose issue N triage answers with `answers[N - 1]`. It is previewed one issue at a time. */
async function backlog(answers: (object | ((call: Call) => unknown))[], options: WorldOptions = {}) {
  const triage = (call: Call) => {
    const answer = answers[call.issue.number - 1];
    return typeof answer === "function" ? answer(call) : answer;
  };
  const world = await createWorld({
    ...options,
    script: { triage },
    settings: { max_triagers: 1, ...options.settings },
  });
  await addIssues(world, answers.length);
  return world;
}

const leftOf = ({ not_previewed }: Awaited<ReturnType<typeof preview>>) =>
  not_previewed.map(({ number, cause }) => `${number} ${cause}`);

test("it shows what triage and the gate would do, and leaves no trace but its cost", async () => {
  const world = await backlog([
    { clarity_score: 8 },
    { clarity_score: 4 },
    { clarity_score: 10, needs_discovery: true },
    { verdict: "park", clarity_score: 2, questions: ["Which browser?"] },
    { verdict: "close", duplicate_of: 1 },
    { verdict: "close", duplicate_of: 7 },
    {},
  ]);
  await world.edit({ addLabels: ["hitl-escalation"] }, 7);
  const { forge, store, name } = await world.project();
  const onForge = () => Promise.all([1, 2, 3, 4, 5, 6, 7].map((number) => forge.readIssue(number)));
  const before = await onForge();
  const result = await previewIn(world);

  expect(result.issues).toMatchObject([
    { number: 1, verdict: "ready", outcome: "planned", clarity_score: 8, cost_usd: 0.1, gate: { discover: false } },
    { outcome: "researched", gate: { research: false, discover: true, reasons: [expect.stringContaining("below")] } },
    { outcome: "researched" },
    { verdict: "park", outcome: "parked" },
    { verdict: "close", outcome: "closed" },
    { verdict: "close", outcome: "planned", reason: expect.stringContaining("not of an older issue") },
    { outcome: "researched", gate: { research: true } },
  ]);
  expect(result.thresholds.map(({ to_discovery }) => to_discovery.count)).toEqual([2, 2, 2, 2, 3, 3, 3, 3, 4, 5]);
  expect(result.estimate_usd).toBeNull();
  const text = previewText(result, PIPE);
  expect(text).toMatch(/#4 +park +2 +\$0\.10 +Add a file\n.*\n {4}- Which browser\?\n#5 +close, duplicate of #1/);
  expect(text).toMatch(/7 \(current\) +3 of 5/);
  expect(text).toContain("Of 7 issues: 2 planned at once, 3 researched first, 1 parked, 1 closed.");

  expect(await onForge()).toEqual(before);
  expect([await world.statuses(), await store.journals.count(name), world.branches()]).toEqual([[], 0, ["main"]]);
  const figures = await report(await world.project(), 1);
  expect(figures).toMatchObject({ throughput: { open: 0 }, spending: { cost_usd: 0.7 }, previews: { runs: 7 } });
  expect(reportText(figures, PIPE)).toMatch(/Spent +\$0\.70 +7 runs; previews took 7/);
});

test("the agent is asked just what real triage asks it", async () => {
  const { github, world } = await onGitHub({ files: { "AGENTS.md": "Use tabs.\n" } });
  await github.maintainer.file({ title: "An older issue" });
  await github.outsider.file({ title: "A title that nobody has seen" });
  await github.maintainer.file({ title: "Add a file", body: "Call it notes.txt.", labels: ["hydraflow-find"] });
  await previewIn(world, { numbers: [3] });
  await world.run();

  const [previewed, real] = world.callsOf("triage", 3).map(({ prompt, writable, may_run, budget_usd }) => ({
    ...{ writable, may_run, budget_usd },
    prompt: prompt.replace(/data-\w+/g, "data"),
  }));
  expect(previewed).toEqual(real);
  expect(previewed.prompt).toMatch(/Use tabs[\s\S]*notes\.txt[\s\S]*An older issue/);
  expect((await world.status(3)).cost_usd).toBe((world.roles(3).length - 1) / 10);
});

test("an issue's labels choose its base and its cap, and one that a person reopened is not closed", async () => {
  const by_label = { backport: { base_branch: "release", max_issue_cost_usd: 2 }, lost: { base_branch: "gone" } };
  const triage = ({ read }: Call) => ({ verdict: "close", reason: read("README.md") });
  const world = await createGitWorld({ script: { triage }, settings: { by_label, max_triagers: 1 } });
  world.git("switch", "--create", "release");
  world.commit({ "README.md": "# Old shop\n" });
  world.git("switch", "main");
  await addIssues(world, 3);
  await world.edit({ addLabels: ["backport"] }, 1);
  await world.edit({ addLabels: ["lost"] }, 2);
  await world.close(3);
  await world.reopen(3);
  const result = await previewIn(world);

  expect(world.calls.map((call) => call.budget_usd)).toEqual([2, 25]);
  expect(leftOf(result)).toEqual(["2 base"]);
  expect(result.issues).toMatchObject([
    { outcome: "closed", reason: "# Old shop\n" },
    { outcome: "planned", reason: expect.stringContaining("reopened") },
  ]);
});

test("numbers and labels choose the issues, and a wrong number is refused before any run", async () => {
  const { github, world } = await onGitHub();
  for (const labels of [["Bug", "ui"], ["Bug"], [], ["Bug"]]) await github.maintainer.file({ title: "Fix it", labels });
  await github.maintainer.close(4);
  await github.maintainer.push("topic", { "a.txt": "a" });
  const pull = await github.maintainer.openPull("topic");

  await expect(previewIn(world, { numbers: [1, 4] })).rejects.toThrow("#4 is closed");
  await expect(previewIn(world, { numbers: [1, pull] })).rejects.toThrow("#5 is a pull request");
  await expect(previewIn(world, { numbers: [1, 99] })).rejects.toThrow("There is no issue 99.");
  expect(world.calls).toEqual([]);

  const chosen = async (choice: Options) => (await previewIn(world, choice)).issues.map(({ number }) => number);
  expect(await chosen({})).toEqual([1, 2, 3]);
  expect(await chosen({ numbers: [3, 1, 3] })).toEqual([3, 1]);
  expect(await chosen({ labels: ["bug"] })).toEqual([1, 2]);
  expect(await chosen({ labels: ["bug", "ui"] })).toEqual([1]);
  expect(await chosen({ numbers: [2, 3], labels: ["bug"] })).toEqual([2]);
  expect(await chosen({ labels: ["none"] })).toEqual([]);
});

test("the estimate compares clear issues with clear ones, and vague with vague", async () => {
  const world = await createWorld({ script: { triage: ({ issue }) => ({ clarity_score: issue.number % 2 ? 9 : 3 }) } });
  await world.file();
  await world.run();
  await addIssues(world, 4);
  const clear = (await world.status(1)).cost_usd;

  const rough = await previewIn(world);
  expect(rough.estimate_usd).toBeCloseTo(4 * clear);
  expect(previewText(rough, PIPE)).toContain("1 merged issue of the other kind");

  await world.edit({ addLabels: ["hydraflow-find"] }, 2);
  await world.run();
  const vague = (await world.status(2)).cost_usd;
  expect(vague).toBeGreaterThan(clear);
  expect((await previewIn(world)).estimate_usd).toBeCloseTo(2 * clear + vague);
});

test("it stops at the day's budget, counting what others spend meanwhile, and `run` counts what it spent", async () => {
  const spendElsewhere = async () => {
    const booking = await (await world.project()).store.previewRuns.book(
      { repo: "other", number: 1 },
      world.clock.now(),
    );
    await booking.settle({ result: { kind: "stopped" }, usage: { costUsd: 0.3 } }, world.clock.now());
  };
  const world = await backlog([spendElsewhere, {}, {}, {}], {
    settings: { max_daily_cost_usd: 0.45, max_issue_cost_usd: 0.4 },
  });
  const result = await previewIn(world);

  expect(world.calls.map((call) => call.budget_usd)).toEqual([0.4, 0.05]);
  expect(leftOf(result)).toEqual(["3 budget", "4 budget"]);
  expect(previewText(result, PIPE)).toContain("#3, #4: Today's budget of $0.45 is spent.");
  expect(await world.inbox()).toEqual([]);

  await world.edit({ addLabels: ["hydraflow-find"] });
  await world.run();
  expect((await world.status()).waiting.for).toBe("budget");
});

test("a repository's own budget holds too", async () => {
  const world = await backlog([{}, {}], { settings: { max_daily_cost_usd: 0.1 } });
  const { not_previewed } = await previewIn(world, { overall: { max_daily_cost_usd: 50 } });

  expect(not_previewed).toMatchObject([{ number: 2, reason: expect.stringContaining("$0.10 for repo") }]);
});

test("it runs max_triagers at once", async () => {
  let [running, most] = [0, 0];
  const slow = async () => {
    most = Math.max(most, ++running);
    await new Promise<void>((resolve) => world.clock.after(1000, resolve));
    running--;
  };
  const world = await backlog(Array(7).fill(slow), { settings: { max_triagers: 3 } });

  expect((await world.clock.skipWaits(previewIn(world))).issues).toHaveLength(7);
  expect(most).toBe(3);
});

test.each([
  { left: 1, given: [1, 0.9, 0.8], atOnce: 1 },
  { left: 20, given: [10, 10, expect.any(Number)], atOnce: 2 },
])("with $left dollars left, runs under way never hold the same ones", async ({ left, given, atOnce }) => {
  const running = new Set<Call>();
  const held: number[][] = [];
  const slow = async (call: Call) => {
    held.push([...running.add(call)].map(({ budget_usd }) => budget_usd));
    await new Promise<void>((resolve) => world.clock.after(1000, resolve));
    running.delete(call);
  };
  const world = await backlog(Array(3).fill(slow), { settings: { max_triagers: 2, max_daily_cost_usd: left } });
  await world.clock.skipWaits(previewIn(world));

  expect(world.calls.map((call) => call.budget_usd)).toEqual(given);
  expect(Math.max(...held.map((shares) => shares.length))).toBe(atOnce);
  expect(Math.max(...held.map(sumOf))).toBeLessThanOrEqual(left);
});

test("a run that waits for the last dollars does not start once they are spent", async () => {
  const world = await backlog([{}, {}], { settings: { max_triagers: 2, max_daily_cost_usd: 0.1 } });

  expect(await previewIn(world)).toMatchObject({ spending: { cost_usd: 0.1 }, not_previewed: [{ cause: "budget" }] });
});

test("it warns once that the budget cannot stop runs of unknown cost", async () => {
  const world = await backlog([{}, new Raw("", 1), new Raw("", 1)]);
  const warnings: string[] = [];
  const log = {
    ...(await world.project()).log,
    warn: (line: string) => warnings.push(`${world.calls.length} ${line}`),
  };
  await previewIn(world, { replace: { log } });

  expect(warnings).toEqual([expect.stringMatching(/^2 .*budget cannot stop/)]);
});

test("triage gets no MCP server, and an outsider's files only as a trusted person labelled them", async () => {
  const { github, world } = await onGitHub({ settings: { max_triagers: 1 } });
  const { maintainer, outsider } = github;
  const body = maintainer.upload("notes.txt", "private");
  await maintainer.file({ title: "Ours", body });
  await outsider.file({ title: "From a template", body, labels: ["hydraflow-find"] });
  for (const title of ["Sorted", "Labelled", "Edited since"]) await outsider.file({ title, body });
  await maintainer.label(3, "bug");
  for (const number of [4, 5]) await maintainer.label(number, "hydraflow-find");
  world.clock.advance(5000);
  await outsider.edit(5, { body: `See ${body}` });
  const agent = await (await world.project()).agentFor("triage", []);
  const run = vi.fn(agent.run);
  await previewIn(world, { replace: { agentFor: async () => ({ ...agent, run }) } });

  expect(world.calls.map(({ attachments }) => attachments.length)).toEqual([1, 0, 0, 1, 0]);
  expect(world.prompt("triage", 2)).toContain("notes.txt: The issue is an outsider's");
  expect(run.mock.calls.map(([request]) => request.withoutServers)).toEqual(Array(5).fill(true));
});

test("with several repositories and none named, the store is closed, whose connections would keep the command alive", async () => {
  const repos = ["shop", "blog"].map((name) => ({ name, forge: { kind: "github", repo: `acme/${name}` } }));
  const settings = { repos, check_command: "true" };
  const { root: cwd, env, configFile } = createMachine({ settings }, { kind: "command", command: ["scripted"] });
  let count = async () => 0;
  const log = { info() {}, warn() {}, error() {} };
  // It throws before there is a promise, as the command does.
  const starting = withInstallationApart({ cwd, env, configFile, log }, (installation) => {
    count = () => installation.store.journals.count("shop");
    return Promise.resolve(projectNamed(installation, undefined));
  });

  await expect(starting).rejects.toThrow("Say which repository with --repo");
  await expect(count()).rejects.toThrow(/destroyed|closed|not open/);
});

test("a failed run is paid for and loses no other, but five in a row end it", async () => {
  const invalid = { clarity_score: 11 };
  const world = await backlog([new Raw("", 1), {}, ...Array(6).fill(invalid)]);
  const result = await previewIn(world);

  expect(result.issues).toMatchObject([{ number: 2 }]);
  expect(result.not_previewed.at(1)).toMatchObject({ cost_usd: 0.1, reason: expect.stringContaining("clarity_score") });
  expect(result.not_previewed.at(-1)).toMatchObject({ number: 8, reason: expect.stringContaining("5 failures") });
  expect(result.spending).toEqual({ cost_usd: 0.6, runs: 7, unpriced_runs: 1 });
  expect((await report(await world.project(), 1)).spending).toEqual(result.spending);
});

test("an unavailable provider gives way to the fallback, or ends it, and `run` is not paused", async () => {
  const world = await backlog([{}, ({ nth }: Call) => (nth < 2 ? new Raw("", 75) : {}), {}]);
  const project = await world.project();
  const stopped = await previewIn(world);
  expect(leftOf(stopped)).toEqual(["2 unavailable", "3 unavailable"]);
  expect(stopped.spending).toEqual({ cost_usd: 0.1, runs: 1, unpriced_runs: 0 });
  expect([await project.store.pauses.list(), await world.inbox()]).toEqual([[], []]);

  const fallbackFor = async () => ({ ...(await project.agentFor("triage", [])), provider: "other" });
  expect((await previewIn(world, { replace: { fallbackFor } })).issues).toHaveLength(3);
});

test("an issue that is closed meanwhile is passed over, and a forge that goes down ends it", async () => {
  const world = await backlog([() => world.close(2).then(() => ({})), {}, {}, {}, {}], {
    forge: (real) => ({
      readIssue: (number) => (number === 4 ? Promise.reject(new ForgeUnavailable("Down.")) : real.readIssue(number)),
    }),
  });

  expect(leftOf(await previewIn(world))).toEqual(["2 closed", "4 unavailable", "5 unavailable"]);
});

test("`hydraflow pause` lets the run under way finish, and an interrupt stops it", async () => {
  const stopping = new AbortController();
  const hang = ({ ended }: Call) => {
    stopping.abort();
    return ended.then(() => new Promise(() => {}));
  };
  const world = await backlog([({ nth }: Call) => (nth === 0 ? world.pause().then(() => ({})) : {}), hang, {}]);
  expect(leftOf(await previewIn(world))).toEqual(["2 paused", "3 paused"]);

  await world.resume();
  expect(leftOf(await previewIn(world, { signal: stopping.signal }))).toEqual(["2 interrupted", "3 interrupted"]);
  expect((await report(await world.project(), 1)).spending).toEqual({ cost_usd: 0.2, runs: 3, unpriced_runs: 1 });
});

test("secrets and control characters in titles and answers do not reach the terminal", async () => {
  const key = "invented-key-for-a-test";
  const text = `\u001b[2J${key}\n#9  plan at once`;
  const world = await backlog([{ verdict: "park", reason: text, questions: [text] }, { verdict: text }], {
    env: { ANTHROPIC_API_KEY: key },
  });
  await (await world.project()).forge.editIssue(1, { title: text });
  const result = await previewIn(world);
  const printed = previewText(result, PIPE);

  expect(JSON.stringify(result)).not.toContain(key);
  expect(printed.match(/\[redacted\] #9/g)).toHaveLength(3);
  expect(printed).not.toContain("\u001b");
});
