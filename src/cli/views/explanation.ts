import type { Explanation } from "../../app/operations/explain.ts";
import type { Branches } from "../../domain/branches.ts";
import { withoutRefusals } from "../../domain/network.ts";
import { CAUSES } from "../../domain/people/holds.ts";
import { spendText } from "../../domain/rules/spending.ts";
import { oneLine, plural } from "../../domain/text/format.ts";
import { placeInTrain } from "../../domain/text/train-text.ts";
import { painterFor, printable, printableLine, widthOf } from "../terminal.ts";
import { titleOf } from "./issue-rows.ts";
import { hang, table } from "./layout.ts";
import { trainLine } from "./trains.ts";
import { localDate, localTime, stageWord } from "./words.ts";

const OUTPUT_LINES = 12;
const NO_COST = "  The agent reported no cost.";

export function explanationView(explanation: Explanation, stream: NodeJS.WriteStream): string {
  const { number, stage, waiting, revert, gate, story, runs, cost_usd, cost_by_role } = explanation;
  const paint = painterFor(stream);
  const width = widthOf(stream) - 1;
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : ["", paint("bold", heading), ...lines];

  const passes = gate.flatMap((pass, index) => [
    `  ${gate.length > 1 ? `Pass ${index + 1}: ` : ""}${decision(pass)}`,
    ...pass.reasons.map((reason) => hang("  - ", printable(reason), width)),
  ]);
  const proof = explanation.proof_lines.flatMap(({ text, tone, output = "" }) => [
    hang("  ", tone === "warning" ? paint("yellow", printableLine(text)) : printableLine(text), width),
    ...(tone === "warning" && output !== "" ? [paint("dim", hang("    ", lastLines(output), width))] : []),
  ]);
  const events = story.flatMap(({ at, text }, index) => {
    const day = localDate(new Date(at));
    const before = story[index - 1];
    const line = hang(`  ${paint("dim", localTime(new Date(at)))}  `, printable(text), width);
    return before && localDate(new Date(before.at)) === day ? [line] : [`  ${paint("dim", day)}`, line];
  });
  const remarks = explanation.open_remarks.map(({ author, body, path }) =>
    hang("  - ", printableLine(`${author}${path === null ? "" : `, on ${path}`}: ${oneLine(body)}`), width),
  );
  const costs = cost_by_role.map((role) => [
    `  ${role.role}`,
    plural(role.runs, "run"),
    spendText(role),
    agentsOf(explanation, role.role),
  ]);

  return [
    paint("bold", `#${number} ${titleOf(explanation)}`),
    `${stageWord(paint, stage)} · ${plural(runs, "agent run")} · cost ${spendText(explanation)}`,
    ...(explanation.branches ? [branchesLine(explanation.branches)] : []),
    ...(revert && !revert.done ? section("Being reverted", [hang("  ", revertLine(revert), width)]) : []),
    ...(waiting
      ? section(`Waiting for ${CAUSES[waiting.for].waitsFor}`, [hang("  ", waitText(explanation, waiting), width)])
      : []),
    ...section(
      "Context",
      contextLines(explanation).map((line) => hang("  ", printableLine(line), width)),
    ),
    ...section("Remarks still to be answered", remarks),
    ...section("What the gate saw and decided", passes),
    ...section(`Proof of ${explanation.proof?.commit.slice(0, 7)}`, proof),
    ...section("Story", events),
    ...section("Cost", [...table(costs, width), ...(runs > 0 && cost_usd === null ? [NO_COST] : [])]),
  ].join("\n");
}

function waitText({ number, train, refused_hosts }: Explanation, waiting: NonNullable<Explanation["waiting"]>): string {
  if (train && waiting.for === "train")
    return `Now: ${placeInTrain(train, number)}.\n${trainLine(train, false, Date.now())}`;
  // The story names the hosts, unless it was another issue that they were refused to.
  return printable(withoutRefusals(waiting.detail, refused_hosts));
}

function revertLine({ by, why, pull_request }: NonNullable<Explanation["revert"]>): string {
  return printableLine(`${by} asked to take out pull request ${pull_request}${why ? `: ${oneLine(why, 600)}` : "."}`);
}

function contextLines({ context }: Explanation): string[] {
  const list = (lead: string, items: readonly string[]): string[] =>
    items.length > 0 ? [`${lead}: ${items.join(", ")}`] : [];
  return [
    ...list("Settings by label", context.labels),
    ...list("Blockers", context.blockers),
    ...list("Attachments", context.attachments),
    ...context.attachments_left_out.map(({ name, reason }) => `Left out: ${name}. ${reason}`),
    ...(context.comments_left_out > 0
      ? [`Left out: ${plural(context.comments_left_out, "comment")} by outsiders`]
      : []),
  ];
}

function lastLines(output: string): string {
  return printable(output).trimEnd().split("\n").slice(-OUTPUT_LINES).join("\n");
}

function agentsOf({ agents }: Explanation, role: string): string {
  const names = agents.flatMap((run) => (run.role === role ? `${run.fallback ? "fallback " : ""}${run.agent}` : []));
  return printableLine([...new Set(names)].join(", "));
}

function branchesLine({ head, base }: Branches): string {
  return printableLine(`${head} into ${base}`);
}

function decision({ research, discover, shape }: Explanation["gate"][number]): string {
  const helpers = [research && "code research", discover && "discovery", shape && "shaping"].filter(Boolean);
  return helpers.length === 0 ? "Plan at once." : `Before planning: ${helpers.join(", then ")}.`;
}
