import { describeHooks } from "../../app/setup/detect-hooks.ts";
import type { Choices, Detected } from "../../app/setup/init.ts";
import type { RemoteKind } from "../../domain/forges.ts";
import { printable } from "../terminal.ts";

export function detectedText({ forge, host, base, hasClaude, setup, check, notes, signOff }: Detected): string {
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
      ...(signOff ? [`Sign-off     git.sign_off is set, as ${signOff}`] : []),
    ].join("\n"),
  );
}

export function writtenText(
  file: string,
  { forge, hasClaude, check, missing, hooks }: Detected,
  choices: Choices,
): string {
  const merges = choices.merge === "manual" ? "Merges wait for your /approve" : "Changes merge by themselves";
  const advice =
    forge.kind === "local"
      ? []
      : [
          "",
          "A forge does not notify you of your own comments, so with your own token you would miss the questions.",
          `Give HydraFlow a bot account${forge.kind === "github" ? " or a GitHub App" : ""} of its own, or set notify_url.`,
        ];
  const skipped = describeHooks(hooks);
  const steps = [
    ...(hasClaude ? [] : ["Install the agent: `npm install -g @anthropic-ai/claude-code`."]),
    ...missing.map((program) => `Install ${printable(program)}: the commands need it, and it was not found.`),
    ...(check ? [] : ["Set check_command in the file to the command that runs your tests."]),
    ...(hooks.length > 0 ? [printable(`${skipped.detail} ${skipped.fix}`)] : []),
    ...(forge.kind === "local"
      ? ['File an issue: `hydraflow issue new --title "…"`.']
      : [tokenStep(forge.kind), "Give an issue the label hydraflow-find."]),
    "Start with `hydraflow run`. If anything is amiss, `hydraflow doctor` names the fix.",
  ];
  const written = `Wrote ${printable(file)}. ${merges}, and the daily budget is $${choices.max_daily_cost_usd}.`;
  return ["", written, ...advice, "", "Next:", ...steps.map((step) => `  - ${step}`)].join("\n");
}

function tokenStep(kind: RemoteKind): string {
  if (kind === "github") return "Sign in with `gh auth login`, or set HYDRAFLOW_TOKEN, if you have done neither.";
  return "Set HYDRAFLOW_TOKEN to an access token from the forge.";
}
