import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { expect, test } from "vitest";
import { checkWorkflow } from "../../src/app/setup/actions.ts";
import { readProjectFiles } from "../../src/app/setup/project-files.ts";
import { ACTIONS_WORKFLOW } from "../../src/domain/forges.ts";
import { settingsSchema } from "../../src/domain/settings.ts";
import { generatedWorkflow, holds } from "../support/actions-runner.ts";
import { ACTIONLINT, findProgram } from "../support/programs.ts";
import { scratchUser } from "./support.ts";

const FORGE = { forge: { kind: "github", repo: "acme/shop" } };
const USUAL = { "hydraflow.yaml": JSON.stringify(FORGE) };
const UNUSUAL = {
  "ci/our settings.yaml": JSON.stringify({
    ...FORGE,
    label_prefix: "bob's",
    agent: { kind: "codex", fallback: { kind: "acp", command: ["gemini", "--acp"], env: ["GEMINI_API_KEY", "TZ"] } },
    workspace: { env: ["NPM_TOKEN", "GITHUB_TOKEN", "A KEY: x"] },
    by_label: { hard: { agent: { kind: "claude" } } },
    mcp_servers: {
      hub: { command: ["hub-mcp"], env: ["GITHUB_PAT", "GITHUB_TOKEN", "PATH"] },
      wiki: { url: "https://wiki.example/mcp", headers: { "X-Pass": "WIKI_PASS" } },
    },
  }),
  ".github/workflows/build.yml": "name: C++ [fast]\non: [pull_request]\n",
  ".github/workflows/nameless.yaml": "on:\n  push:\n",
  ".github/workflows/nightly.yml": "name: Nightly\non: schedule\n",
  ".github/workflows/broken.yml": "on: [",
};
const unusual = () => generatedWorkflow(UNUSUAL, "--config", "ci/our settings.yaml");

function checkout(origin: string) {
  const user = scratchUser();
  const git = execaSync({ cwd: user.cwd, env: user.env, extendEnv: false });
  git`git init --quiet`;
  git`git remote add origin ${origin}`;
  return user;
}

test.skipIf(!findProgram(ACTIONLINT))("the workflow passes actionlint, whatever the settings", async () => {
  for (const { root } of [await generatedWorkflow(USUAL), await unusual()]) {
    const result = await execa(findProgram(ACTIONLINT) as string, [ACTIONS_WORKFLOW], { cwd: root, reject: false });
    expect(result).toMatchObject({ stdout: "", exitCode: 0 });
  }
});

test("it follows the settings and the repository's CI", async () => {
  const { text, workflow } = await unusual();
  expect(workflow.on.workflow_run.workflows).toEqual(["C\\+\\+ \\[fast\\]", ".github/workflows/nameless.yaml"]);
  expect(text).toContain("hydraflow run --until-idle --max-minutes 100 --config 'ci/our settings.yaml'");
  expect(text).toContain('"$PACKAGE" @openai/codex @anthropic-ai/claude-code\n');
  expect([...new Set(text.match(/(?<=secrets\.)(?!HYDRAFLOW)\w+/g))]).toEqual([
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "GEMINI_API_KEY",
    "NPM_TOKEN",
    "MCP_GITHUB_PAT",
    "WIKI_PASS",
  ]);
  expect(text).toMatch(/ GITHUB_PAT: .* secrets.MCP_GITHUB_PAT /);
});

test("no shell line has an expression, and only HydraFlow's own steps on the default branch get secrets", async () => {
  const { workflow } = await generatedWorkflow(USUAL);
  const { wake, work } = workflow.jobs;
  const steps: { run?: string }[] = [...wake.steps, ...work.steps];
  const withSecrets = steps.filter((step) => JSON.stringify(step).includes("secrets."));

  expect(steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
  expect(withSecrets.map(({ run }) => run?.match(/hydraflow (state \w+|run)/)?.[1])).toEqual([
    "state restore",
    "run",
    "state save",
  ]);
  expect([workflow.permissions, wake.permissions]).toEqual([{}, { actions: "write" }]);
  expect(work.steps[0].with["persist-credentials"]).toBe(false);
  expect(work.concurrency).toEqual({ group: "hydraflow", "cancel-in-progress": false });
});

test("each event starts the job that it should, and a fork starts none", async () => {
  const { jobs } = (await generatedWorkflow(USUAL)).workflow;
  const [person, bot] = [{ type: "User" }, { type: "Bot" }];
  const [ours, fork] = [{ full_name: "acme/shop" }, { full_name: "stranger/shop" }];
  const branch = "hydraflow/issue-7";
  const issue = (...labels: string[]) => ({ labels: labels.map((name) => ({ name })), user: person });
  const cases: [name: string, event: object, job?: string, ref?: string][] = [
    ["schedule", {}, "work"],
    ["workflow_dispatch", {}, "work"],
    ["workflow_dispatch", {}, undefined, "refs/heads/feature"],
    ["workflow_dispatch", {}, undefined, "refs/tags/main"],
    ["issues", { action: "labeled", issue: issue("bug", "hydraflow-find") }, "wake"],
    ["issues", { action: "unlabeled", issue: issue(), label: { name: "hydraflow-plan" } }, "wake"],
    ["issues", { action: "labeled", issue: issue("hydraflow-hitl", "hard"), label: { name: "hard" } }, "wake"],
    ["issues", { action: "unlabeled", issue: issue("hydraflow-hitl"), label: { name: "hard" } }, "wake"],
    ["issues", { action: "reopened", issue: issue() }, "wake"],
    ["issues", { action: "labeled", issue: issue("bug"), label: { name: "bug" } }],
    ["issues", { action: "labeled", issue: issue("hydraflow-plan"), sender: bot }],
    ["issue_comment", { issue: issue("hydraflow-hitl") }, "wake"],
    ["issue_comment", { issue: issue("bug") }],
    ["issue_comment", { issue: { ...issue(), pull_request: {}, user: bot } }, "wake"],
    ["issue_comment", { issue: { ...issue(), pull_request: {} } }],
    ["pull_request_review", { pull_request: { head: { repo: ours, ref: branch } } }, "wake", "refs/pull/8/merge"],
    ["pull_request_review", { pull_request: { head: { repo: fork, ref: branch } } }, undefined, "refs/pull/8/merge"],
    ["pull_request_review", { pull_request: { head: { repo: ours, ref: "feature" } } }, undefined, "refs/pull/8/merge"],
    ["workflow_run", { workflow_run: { head_repository: ours }, sender: bot }, "wake"],
    ["workflow_run", { workflow_run: { head_repository: fork } }],
    ["check_suite", { check_suite: { head_branch: branch }, sender: bot }, "wake"],
    ["check_suite", { check_suite: { head_branch: "main" } }],
    ["status", { state: "failure", branches: [{ name: branch }], sender: bot }, "wake"],
    ["status", { state: "pending", branches: [{ name: branch }] }],
    ["status", { state: "success", branches: [{ name: "main" }] }],
  ];
  for (const [name, fields, job, ref = "refs/heads/main"] of cases) {
    const event = { sender: person, repository: { default_branch: "main" }, ...fields };
    const github = { event_name: name, event, ref, repository: "acme/shop" };
    const started = Object.keys(jobs).filter((each) => holds(jobs[each].if, { github }));
    expect(started, `${name} ${JSON.stringify(fields)} on ${ref}`).toEqual(job ? [job] : []);
  }
});

test("a first init writes both files and names the Actions token's limit, and a second replaces neither", async () => {
  const { cwd, text } = checkout("git@github.com:acme/shop.git");
  expect(await text(["init", "--actions", "--yes"])).toMatch(
    /HYDRAFLOW_STATE_KEY[\s\S]*start no workflows.*GitHub App/,
  );
  writeFileSync(join(cwd, ACTIONS_WORKFLOW), "# mine\n");

  expect((await text(["init", "--actions"])).match(/left as it is/g)).toHaveLength(2);
  expect(readFileSync(join(cwd, ACTIONS_WORKFLOW), "utf8")).toBe("# mine\n");
});

test("a repository that is not on GitHub is refused before anything is written", async () => {
  const { cwd, cli } = checkout("/srv/shop.git");
  const result = await cli(["init", "--actions", "--yes"]);
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("needs a repository on GitHub") });
  expect(readdirSync(cwd)).toEqual([".git"]);
});

test("doctor says that the Actions token starts no workflows, and gives the App as the way out", async () => {
  const { root } = await generatedWorkflow(USUAL);
  const context = { root, settings: settingsSchema.parse(FORGE), hasCheckout: true, log: console };
  expect(await checkWorkflow({ ...context, env: {}, files: () => readProjectFiles(root) })).toMatchObject([
    { level: "warning", detail: expect.stringContaining("start no workflows"), fix: expect.stringContaining("App") },
  ]);
});
