import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { execa, type ResultPromise } from "execa";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { ACTIONS_WORKFLOW } from "../../src/domain/forges.ts";
import { scratchFolder, scratchRepository } from "./git.ts";
import { startGitHub } from "./github/index.ts";
import { firstIssue } from "./github-world.ts";
import { runCommand } from "./in-process/command.ts";
import { SHORT_LIVED } from "./programs.ts";
import { startRelay } from "./relay-agent.ts";
import { type Script, scriptedAgent } from "./scripted-agent.ts";

const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
/** The steps that need apt, npm or `gh`, and so the network. */
const LEFT_OUT = /^(Install|Delete) /;

/** The value of an expression, by GitHub's own evaluator. */
export function evaluate(expression: string, contexts: object, functions: Record<string, () => string> = {}) {
  const known = Object.entries(functions).map(([name, call]) => ({
    ...{ name, minArgs: 0, maxArgs: 1 },
    call: () => new data.StringData(call()),
  }));
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), known).parse();
  const values = JSON.parse(JSON.stringify(contexts), data.reviver);
  const byName = new Map(known.map((each) => [each.name.toLowerCase(), each]));
  return new Evaluator(tree, values, byName).evaluate().coerceString();
}

export const holds = (...args: Parameters<typeof evaluate>) => !["", "false"].includes(evaluate(...args));

/** The workflow that `init --actions` writes in a checkout with these files. */
export async function generatedWorkflow(files: Record<string, string>, ...flags: string[]) {
  const { root } = scratchRepository(files);
  const env = { PATH: process.env.PATH, HOME: scratchFolder() };
  await runCommand(["init", "--actions", ...flags], { cwd: root, env });
  const text = readFileSync(join(root, ACTIONS_WORKFLOW), "utf8");
  return { root, text, workflow: parse(text) };
}

interface Options {
  script?: Script;
  settings?: object;
  secrets?: Record<string, string>;
}

/**
 * A repository on the stand-in that runs HydraFlow in Actions. Each job takes the generated workflow's own steps through
 * bash, in new folders, with a new token. The checkout and the cache are played here.
 */
export async function inActions({ script = {}, settings, ...options }: Options = {}) {
  const github = await startGitHub();
  const scripted = scriptedAgent(script);
  const own = { forge: github.settings, agent: await startRelay(scripted), sandbox: "off", check_command: "true" };
  const yaml = JSON.stringify({ ...own, ci_grace_seconds: 0, poll_interval: 1, ...settings });
  const { root, workflow } = await generatedWorkflow({ "hydraflow.yaml": yaml });
  const secrets = options.secrets ?? { HYDRAFLOW_STATE_KEY: "an invented key for the state" };
  /** Oldest first. */
  const cache: { key: string; bytes: Buffer }[] = [];
  const bin = scratchFolder();
  const start = [process.execPath, ...SHORT_LIVED, BIN].map((word) => `'${word}'`).join(" ");
  writeFileSync(join(bin, "hydraflow"), `#!/bin/sh\nexec ${start} "$@"\n`, { mode: 0o755 });
  let [jobs, running] = [0, undefined as ResultPromise | undefined];
  onTestFinished(() => void running?.kill("SIGKILL"));

  async function job() {
    const { permissions, steps } = workflow.jobs.work;
    const folder = scratchFolder();
    const [workspace, temp, home, summary] = ["work", "temp", "home", "summary"].map((name) => join(folder, name));
    for (const each of [temp, home]) mkdirSync(each);
    const token = github.createActionsToken(permissions);
    const contexts = {
      github: { token, ref: "refs/heads/main", run_id: ++jobs, run_attempt: 1 },
      ...{ runner: { temp }, secrets, inputs: {}, steps: {} as Record<string, object> },
    };
    const fill = (text: string) => text.replace(/\$\{\{(.*?)\}\}/g, (_, inner) => evaluate(inner, contexts));
    const functions = {
      always: () => "true",
      hashFiles: () => (existsSync(join(workspace, "hydraflow.state")) ? "hash" : ""),
    };
    let [log, failed] = ["", false];

    for (const { name = "", id, if: condition, uses = "", with: inputs, run, env = {} } of steps) {
      if (LEFT_OUT.test(name) || (condition ? !holds(condition, contexts, functions) : failed)) continue;
      if (uses.startsWith("actions/checkout@")) await execa("git", ["clone", "--quiet", root, workspace]);
      if (uses.startsWith("actions/cache/restore@")) {
        const hit = cache.findLast(({ key }) => key.startsWith(inputs["restore-keys"]));
        if (hit) writeFileSync(join(workspace, inputs.path), hit.bytes);
      }
      if (uses.startsWith("actions/cache/save@") && !cache.some(({ key }) => key === fill(inputs.key))) {
        cache.push({ key: fill(inputs.key), bytes: readFileSync(join(workspace, inputs.path)) });
      }
      if (!run) continue;
      const variables = {
        ...{ PATH: bin + delimiter + process.env.PATH, HOME: home, CI: "true" },
        ...{ GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: summary },
        ...Object.fromEntries(Object.entries<string>(env).map(([key, text]) => [key, fill(text)])),
      };
      const how = { cwd: workspace, env: variables, extendEnv: false, reject: false, all: true };
      running = execa("bash", ["--norc", "-e", "-c", run], { ...how, stdin: "ignore" });
      const result = await running;
      log += `${result.all}\n`;
      failed ||= result.failed;
      if (id) contexts.steps[id] = { outcome: result.failed ? "failure" : "success" };
    }
    github.revokeToken(token);
    return { failed, log, summary: existsSync(summary) ? readFileSync(summary, "utf8") : "" };
  }

  return {
    ...{ github, job, cache, secrets },
    ...scripted.record,
    ...firstIssue(github, scripted.record),
    /** Signals the step under way, as a cancel or the kernel does. */
    signal: (name: NodeJS.Signals) => running?.kill(name),
  };
}
