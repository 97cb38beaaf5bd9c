import { ACTIONS_TOKEN_LIMIT, USE_AN_APP, type Workflow } from "../../app/setup/actions.ts";
import { describeHooks } from "../../app/setup/detect-hooks.ts";
import type { Choices, Detected } from "../../app/setup/init.ts";
import { ACTIONS_WORKFLOW, type RemoteKind } from "../../domain/forges.ts";
import { printable } from "../terminal.ts";

const MERGES: Readonly<Record<Choices["merge"], string>> = {
  manual: "Merges wait for your /approve",
  proven: "Changes that their tests prove merge by themselves",
  auto: "Changes merge by themselves",
};

export function detectedText({ forge, host, base, hasClaude, setup, check, test, notes, signOff }: Detected): string {
  const local = host ? `local, as ${host} did not answer as Gitea or GitHub Enterprise Server does` : "local";
  const remote = `${forge.kind}, ${forge.repo}${forge.api_url ? ` at ${forge.api_url}` : ""}`;
  return printable(
    [
      `Forge        ${forge.kind === "local" ? local : remote}`,
      `Base branch  ${base ?? (forge.kind === "local" ? "none is checked out" : "the repository's default")}`,
      `Agent        claude${hasClaude ? "" : " (not found on PATH)"}`,
      `Setup        ${setup ?? "none found"}`,
      `Check        ${check ?? "none found"}`,
      ...notes.map((note) => `             ${note}`),
      ...(test ? [`Test files   ${test}`] : []),
      ...(signOff ? [`Sign-off     git.sign_off is set, as ${signOff}`] : []),
    ].join("\n"),
  );
}

export function writtenText(
  file: string,
  { forge, hasClaude, check, missing, hooks, hosts }: Detected,
  choices: Choices,
  workflow?: Workflow,
): string {
  const merges = MERGES[choices.merge];
  const advice =
    forge.kind === "local"
      ? []
      : [
          "",
          "A forge does not notify you of your own comments, so with your own token you would miss the questions.",
          `Give HydraFlow a bot account${forge.kind === "github" ? " or a GitHub App" : ""} of its own, or set notify_url.`,
        ];
  const skipped = describeHooks(hooks);
  const checkSteps = [
    ...(check ? [] : ["Set check_command in the file to the command that runs your tests."]),
    ...(hooks.length > 0 ? [printable(`${skipped.detail} ${skipped.fix}`)] : []),
    ...(choices.limitNetwork ? [] : [networkStep(hosts)]),
  ];
  const written = `Wrote ${printable(file)}. ${merges}, and the daily budget is $${choices.max_daily_cost_usd}.`;
  if (workflow) return ["", written, workflowSteps(workflow, checkSteps)].join("\n");

  const steps = [
    ...(hasClaude ? [] : ["Install the agent: `npm install -g @anthropic-ai/claude-code`."]),
    ...missing.map((program) => `Install ${printable(program)}: the commands need it, and it was not found.`),
    ...checkSteps,
    ...(forge.kind === "local"
      ? ['File an issue: `hydraflow issue new --title "…"`.']
      : [tokenStep(forge.kind), "Give an issue the label hydraflow-find."]),
    "Start with `hydraflow run`. If anything is amiss, `hydraflow doctor` names the fix.",
  ];
  return ["", written, ...advice, nextText(steps)].join("\n");
}

export function workflowSteps({ written, label, agentSecrets }: Workflow, firstSteps: readonly string[] = []): string {
  const steps = [
    ...firstSteps,
    "Say where to install HydraFlow from: `gh variable set HYDRAFLOW_PACKAGE --body git+https://…#COMMIT`.",
    "Give the state a key: `openssl rand -base64 32 | gh secret set HYDRAFLOW_STATE_KEY`.",
    ...(agentSecrets.length > 0 ? [`Set the secrets that your agent uses, of ${agentSecrets.join(", ")}.`] : []),
    `${ACTIONS_TOKEN_LIMIT} ${USE_AN_APP}`,
    'With no App, turn on "Allow GitHub Actions to create and approve pull requests" under Settings, Actions.',
    "Add your build tools to the workflow, and commit it and the settings to the default branch.",
    `Start it once with \`gh workflow run hydraflow.yml\`, which creates the labels. Then label an issue ${printable(label)}.`,
  ];
  const done = written ? `Wrote ${ACTIONS_WORKFLOW}.` : `${ACTIONS_WORKFLOW} already exists, and was left as it is.`;
  return [done, nextText(steps)].join("\n");
}

function networkStep(hosts: readonly string[]): string {
  const reached = hosts.length > 0 ? `${hosts.join(", ")} and the model's provider` : "the model's provider";
  return `The network is open. To allow only ${reached}, uncomment network.allow in the file.`;
}

function nextText(steps: readonly string[]): string {
  return ["", "Next:", ...steps.map((step) => `  - ${step}`)].join("\n");
}

function tokenStep(kind: RemoteKind): string {
  if (kind === "github") return "Sign in with `gh auth login`, or set HYDRAFLOW_TOKEN, if you have done neither.";
  return "Set HYDRAFLOW_TOKEN to an access token from the forge.";
}
