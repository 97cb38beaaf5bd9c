import { posix } from "node:path";
import type { Cloud } from "../../agents/claude/clouds/cloud.ts";
import { BRANCH_PREFIX } from "../../domain/branches.ts";
import { ACTIONS_WORKFLOW } from "../../domain/forges.ts";
import { type AgentSettings, allAgents, type Settings } from "../../domain/settings.ts";
import { commandLine } from "../../domain/text/shell.ts";
import { serverVariables } from "../../process/environment.ts";

export interface WorkflowFacts {
  settings: Settings;
  /** The names of the repository's workflows that may check a pull request. */
  ciWorkflows: readonly string[];
  /** From the root of the checkout, where the settings are not in hydraflow.yaml. */
  configFile?: string;
  /** The cloud that pays for Claude Code, if one does. */
  cloud?: Cloud;
}

const AGENTS: Readonly<Partial<Record<AgentSettings["kind"], { npm: string; secrets: readonly string[] }>>> = {
  claude: { npm: "@anthropic-ai/claude-code", secrets: ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"] },
  codex: { npm: "@openai/codex", secrets: ["OPENAI_API_KEY"] },
};

/** A secret that is not set is an empty variable, which counts as unset. */
const OWN_SECRETS = ["STATE_KEY", "APP_ID", "APP_KEY", "TOKEN", "DATABASE_URL", "NOTIFY_URL"].map(
  (name) => `HYDRAFLOW_${name}`,
);

const STATE_FILE = "hydraflow.state";
const CACHE_KEY = "hydraflow-state-";
const RUN_MINUTES = 100;
/** For installing before the run, and saving after it. */
const SPARE_MINUTES = 20;

/** The names of the secrets that the workflow gives to agents, commands and MCP servers. */
export function agentSecrets(settings: Settings, cloud?: Cloud): string[] {
  return secretVariables(settings, cloud).map(secretFor);
}

/** No secret's name may start with GITHUB_, though that of a server's variable may. */
function secretFor(variable: string): string {
  return variable.replace(/^GITHUB_/i, "MCP_$&");
}

function secretVariables(settings: Settings, cloud?: Cloud): string[] {
  const agents = allAgents(settings);
  const passedOn = [...agents, settings.workspace].flatMap(({ env }) => env);
  // GitHub keeps its own prefix for itself.
  const listed = passedOn.filter((name) =>
    /^(?!GITHUB_|HYDRAFLOW_)[A-Z_\d]*(TOKEN|SECRET|KEY|PASSWORD)\w*$/.test(name),
  );
  // The job sets that one itself.
  const ofServers = serverVariables(settings).filter((name) => name !== "GITHUB_TOKEN");
  const keys = agents.flatMap(({ kind }) => (kind === "claude" && cloud?.inWorkflow) || AGENTS[kind]?.secrets || []);
  return [...new Set([...keys, ...listed, ...ofServers])];
}

export function workflowText(facts: WorkflowFacts): string {
  return `# Runs HydraFlow with no server. Its manual, in docs/actions.md, lists the secrets to set.
name: HydraFlow

on:
${triggers(facts)}

permissions: {}

jobs:
${wakeJob(facts)}

${workJob(facts)}
`;
}

/** An expression that GitHub evaluates. None in a `run` line, where its value would become shell code. */
function value(expression: string): string {
  return `\${{ ${expression} }}`;
}

function triggers({ ciWorkflows }: WorkflowFacts): string {
  // GitHub reads these names as patterns.
  const names = ciWorkflows.map((name) => JSON.stringify(name.replace(/[\\*?+[\]!]/g, "\\$&")));
  const afterCi = `
  # Name here every workflow that checks pull requests.
  workflow_run:
    workflows: [${names.join(", ")}]
    types: [completed]
    branches: ["${BRANCH_PREFIX}*"]`;
  return `  issues:
    types: [labeled, unlabeled, edited, closed, reopened]
  issue_comment:
    types: [created]
  pull_request:
    types: [labeled, unlabeled, synchronize, closed, reopened]
  pull_request_review:
    types: [submitted, dismissed]
  check_suite:
    types: [completed]
  status:${names.length > 0 ? afterCi : ""}
  # For time-outs, a new day's budget, and whatever no event tells of. GitHub is busiest on the hour.
  schedule:
    - cron: "37 * * * *"
  workflow_dispatch:
    inputs:
      take_over:
        description: Take issues that another installation has begun
        type: boolean
        default: false`;
}

function wakeJob({ settings }: WorkflowFacts): string {
  const label = `'${settings.label_prefix.replaceAll("'", "''")}-'`;
  const branch = `'${BRANCH_PREFIX}'`;
  const bots = settings.trusted_bots.map((bot) => `${bot.replace(/^@|\[bot\]$/g, "")}[bot]`);
  const listed = `fromJSON('${JSON.stringify(bots).replaceAll("'", "''")}')`;
  const isHeard = `(github.event.sender.type != 'Bot' || contains(${listed}, github.event.sender.login))`;
  return `  # An event that outsiders can cause may not write to the cache, and a review does not run on the default branch.
  # So this job, which has no secret and no checkout, only starts the other.
  wake:
    if: >-
      (github.event.issue && ${isHeard} && (
        contains(join(github.event.issue.labels.*.name), ${label}) ||
        startsWith(github.event.label.name, ${label}) ||
        github.event.action == 'reopened' ||
        (github.event.issue.pull_request && (
          github.event.issue.user.type == 'Bot' || contains(github.event.issue.body, 'hydraflow-description'))))) ||
      (github.event.pull_request.head.repo.full_name == github.repository &&
        (startsWith(github.event.pull_request.head.ref, ${branch}) ||
        contains(join(github.event.pull_request.labels.*.name), ${label}) ||
        startsWith(github.event.label.name, ${label}))) ||
      github.event.workflow_run.head_repository.full_name == github.repository ||
      startsWith(github.event.check_suite.head_branch, ${branch}) ||
      (github.event.state != 'pending' && startsWith(join(github.event.branches.*.name), ${branch}))
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write
    steps:
      - run: gh workflow run ${posix.basename(ACTIONS_WORKFLOW)} --repo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --ref "$BRANCH"
        env:
          BRANCH: ${value("github.event.repository.default_branch")}
${ghEnvironment()}`;
}

function workJob({ settings, configFile, cloud }: WorkflowFacts): string {
  const hydraflow = (...words: string[]): string =>
    commandLine(["hydraflow", ...words, ...(configFile === undefined ? [] : ["--config", configFile])]);
  const packages = new Set(allAgents(settings).flatMap(({ kind }) => AGENTS[kind]?.npm ?? []));
  const home = `          HYDRAFLOW_HOME: ${value("runner.temp")}/hydraflow`;
  const secrets = (names: readonly string[]): string =>
    names.map((name) => `          ${name}: ${value(`secrets.${secretFor(name)}`)}`).join("\n");
  const environment = `${home}
          GITHUB_TOKEN: ${value("github.token")}
${secrets([...OWN_SECRETS, ...secretVariables(settings, cloud)])}${cloud ? `\n          ${cloud.switch}: "1"` : ""}`;
  const cache = `        with:
          path: ${STATE_FILE}
          key: ${CACHE_KEY}${value("github.run_id")}-${value("github.run_attempt")}`;

  return `  work:
    # Only jobs on the default branch share a cache, and only that branch's code may have the secrets.
    if: >-
      github.event_name == 'schedule' ||
      (github.event_name == 'workflow_dispatch' &&
        github.ref == format('refs/heads/{0}', github.event.repository.default_branch))
    runs-on: ubuntu-latest
    timeout-minutes: ${RUN_MINUTES + SPARE_MINUTES}
    concurrency:
      group: hydraflow
      cancel-in-progress: false
    permissions:
      contents: write # to push and merge
      issues: write
      pull-requests: write
      checks: read
      statuses: read
      actions: write # to rerun failed jobs, and delete old copies of the state
    steps:
      # Only the settings are read from here. A job that has waited its turn gets the latest.
      - uses: actions/checkout@v6
        with:
          ref: ${value("github.ref")}
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          package-manager-cache: false

      # Add here the steps that install whatever else your agent, setup_command and check_command need.

      - name: Install the sandbox
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0
          bwrap --unshare-pid --ro-bind / / true
      - name: Install HydraFlow
        run: |
          : "\${PACKAGE:?Set the variable HYDRAFLOW_PACKAGE to the git address or tarball of HydraFlow.}"
          npm install --global --install-links "$PACKAGE"${[...packages].map((name) => ` ${name}`).join("")}
        env:
          PACKAGE: ${value("vars.HYDRAFLOW_PACKAGE")}

      - uses: actions/cache/restore@v5
${cache}
          restore-keys: ${CACHE_KEY}
      - name: Restore the state
        id: restore
        run: |
          ${hydraflow("state", "restore", STATE_FILE)}
        env:
${home}
${secrets(["HYDRAFLOW_STATE_KEY", "HYDRAFLOW_DATABASE_URL"])}

      # The log quotes issues, so the runner is told to take no commands from it. With exec, a cancel reaches HydraFlow.
      - name: Run the pipeline
        run: |
          echo "::stop-commands::$(openssl rand -hex 16)"
          exec ${hydraflow("run", "--until-idle", "--max-minutes", String(RUN_MINUTES))} \${TAKE_OVER:+--take-over}
        env:
          TAKE_OVER: ${value("inputs.take_over && 'yes' || ''")}
${environment}

      - name: Save the state, and list what waits for a person
        if: always() && steps.restore.outcome == 'success'
        run: |
          ${hydraflow("state", "save", STATE_FILE)}
          ${hydraflow("inbox")} | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
        env:
${environment}
      - uses: actions/cache/save@v5
        if: always() && steps.restore.outcome == 'success' && hashFiles('${STATE_FILE}') != ''
${cache}
      - name: Delete all but the three newest copies, which leaves room for your own caches
        continue-on-error: true
        run: gh cache list --ref "$GITHUB_REF" --key ${CACHE_KEY} --sort created_at --json id --jq '.[3:][].id' | xargs -r -n 1 gh cache delete
        env:
${ghEnvironment()}`;
}

/** `gh` reads the second on an Enterprise Server. */
function ghEnvironment(): string {
  return ["GH_TOKEN", "GH_ENTERPRISE_TOKEN"].map((name) => `          ${name}: ${value("github.token")}`).join("\n");
}
