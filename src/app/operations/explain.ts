import type { Role } from "../../domain/answers.ts";
import type { Branches } from "../../domain/branches.ts";
import type { IssueHeader } from "../../domain/issue.ts";
import type { Entry } from "../../domain/journal/events.ts";
import { fold } from "../../domain/journal/fold.ts";
import { type Summary, summarise } from "../../domain/journal/summary.ts";
import { earliestStage } from "../../domain/labels.ts";
import type { NewTests, OldTests } from "../../domain/proof/results.ts";
import { blockersInForce, nameOf } from "../../domain/rules/blockers.ts";
import { type Spend, spendOf } from "../../domain/rules/spending.ts";
import type { Stage } from "../../domain/rules/stages.ts";
import { type ProofLine, proofLines } from "../../domain/text/proof-text.ts";
import { describeEvent, type GateDecision, gateDecisions } from "../../domain/text/story.ts";
import { type TrainStatus, trainOf } from "../../domain/text/train-text.ts";
import type { Project } from "../wiring/project.ts";
import { requireIssue } from "./issues.ts";
import { activeTrains } from "./trains.ts";

export interface Explanation extends Spend {
  number: number;
  title: string;
  stage: Stage | null;
  /** It is somebody else's pull request, and no issue. */
  adopted: boolean;
  waiting: Summary["waiting"];
  /** The merge train, while the issue is in line for it. */
  train: TrainStatus | null;
  /** Set from `/revert` until the issue is planned again or ends. `pull_request` is the merged one that it takes out. */
  revert: { by: string; why: string; pull_request: number; done: boolean } | null;
  /** Null until work on the code has begun. */
  branches: Branches | null;
  /** What shapes its prompts and its waiting, beside its own text. */
  context: {
    /** The labels of `by_label` that count, and the base that they name. */
    labels: readonly string[];
    base: string | null;
    /** Open or done, as `#7` or `owner/name#7`. */
    blockers: readonly string[];
    /** As of the latest run. */
    attachments: readonly string[];
    attachments_left_out: readonly { name: string; reason: string }[];
    /** How many outsiders' comments reach no prompt. */
    comments_left_out: number;
  };
  /** What the network has refused to its agents and commands, as the entries that `network.allow` lacked. */
  refused_hosts: readonly string[];
  gate: readonly GateDecision[];
  /** Of the latest commit that was tried. Null before that, and with `proof: off`. */
  proof: {
    commit: string;
    new_tests: NewTests["result"];
    old_tests: OldTests["result"];
    declared: readonly string[];
  } | null;
  /** The same in two lines, with the reason for an `unknown` and the output of a failure. */
  proof_lines: readonly ProofLine[];
  /** What people and bots have written on the pull request, and no run has answered yet. */
  open_remarks: readonly { author: string; body: string; path: string | null; line: number | null }[];
  story: readonly { at: string; text: string }[];
  runs: number;
  /** Which agent made each run, and whether it stood in for a paused one. */
  agents: readonly { run: number; role: Role; agent: string; fallback: boolean }[];
  cost_by_role: readonly ({ role: Role; runs: number } & Spend)[];
}

export async function explain(project: Project, number: number): Promise<Explanation> {
  const issue = await requireIssue(project, number);
  return explanationOf(project, issue, await project.store.journals.read({ repo: project.name, number }));
}

export async function explanationOf(
  project: Project,
  { number, title, labels }: IssueHeader,
  entries: readonly Entry[],
): Promise<Explanation> {
  const state = fold(entries);
  const { waiting, runs, adopted, approved, reverting } = summarise(state);
  const { proof, revert } = state.change;
  const trains = approved?.boarded ? await activeTrains({ store: project.store, projects: [project] }) : [];
  return {
    ...{ number, title, waiting, runs, adopted },
    stage: earliestStage(project.settings.label_prefix, labels) ?? null,
    train: trainOf(trains, { repo: project.name, number }) ?? null,
    revert:
      revert && (reverting || revert.done)
        ? { by: revert.by, why: revert.why, pull_request: revert.pullRequest, done: !reverting }
        : null,
    branches: state.change.branches ?? null,
    context: {
      labels: state.settingLabels,
      base: state.labelBase ?? null,
      blockers: blockersInForce(state, project.settings.forge.repo).map(nameOf),
      attachments: state.attachments.given,
      attachments_left_out: state.attachments.leftOut,
      comments_left_out: state.commentsLeftOut.length,
    },
    refused_hosts: state.refusedHosts,
    gate: gateDecisions(entries),
    proof: proof
      ? {
          commit: proof.commit,
          new_tests: proof.newTests.result,
          old_tests: proof.oldTests.result,
          declared: proof.declared,
        }
      : null,
    proof_lines: proofLines(state.change),
    open_remarks: state.change.remarks.map(({ author, body, onLine }) => ({
      author,
      body,
      path: onLine?.path ?? null,
      line: onLine?.line ?? null,
    })),
    story: entries.flatMap((entry) => {
      const text = describeEvent(entry, state);
      return text === undefined ? [] : [{ at: new Date(entry.at).toISOString(), text }];
    }),
    ...spendOf(state.runs),
    agents: state.runs.map(({ run, role, agent, fallback = false }) => ({ run, role, agent, fallback })),
    cost_by_role: [...new Set(state.runs.map((run) => run.role))].map((role) => {
      const ofRole = state.runs.filter((run) => run.role === role);
      return { role, runs: ofRole.length, ...spendOf(ofRole) };
    }),
  };
}
