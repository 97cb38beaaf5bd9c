import { once } from "../../domain/async.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { isProtected } from "../../domain/rules/protected-paths.ts";
import { filesWithSecrets } from "../../domain/rules/secrets.ts";
import type { Settings } from "../../domain/settings.ts";
import { isKnownRed, knownFailure, updateVerdict } from "../checks/verdicts.ts";
import { listAttachments } from "../material/attachments.ts";
import { mergedSince, suspectsOf } from "../merges.ts";
import { readTrain, withMergeLease } from "../train/record.ts";
import { readAhead } from "../train/reservations.ts";
import { ticketFingerprint } from "../train/riders.ts";
import { shareUnpushed, unpushedCommit } from "../unpushed.ts";
import { findRun, startRun } from "./agent-run.ts";
import { awaitBlockers } from "./blockers.ts";
import { check, lastCheck, setUp } from "./check.ts";
import type { StepContext } from "./context.ts";
import { assertNotPaused } from "./limits.ts";
import { type Approval, Halt, type Step } from "./step.ts";
import { runTrial } from "./trial.ts";

export function createStep(context: StepContext): Step {
  const { pipeline, journal, branches, workspace } = context;
  const { repo, forge, repository, store, clock } = pipeline;
  const { number } = journal;
  const isApproved: Step["isApproved"] = (cause, subject) =>
    journal.state.pass.responses[approvalKey(cause, subject)]?.kind === "approval";
  const start: Step["tryRun"] = (spec) => step.awaitBlockers().then(() => startRun(context, spec));
  const step: Step = {
    ...{ repo, number, branches, forge, repository, workspace },
    get state(): IssueState {
      return journal.state;
    },
    get settings(): Settings {
      return context.settings;
    },
    backlog: {
      openIssues: () => pipeline.backlog(),
      summaryOf: (issue) => store.journals.summary({ repo, number: issue }),
      countPullRequests: () => store.journals.countPullRequests(repo),
      unfinished: () => store.journals.summaries(repo),
      mergedSince: (head, tip) => mergedSince(pipeline, head, tip),
      suspectsOf: (tip, passedOn) => suspectsOf(pipeline, tip, passedOn),
      readAhead: (change) => readAhead(pipeline, journal, change),
    },
    train: {
      read: () => readTrain(pipeline, branches.base),
      fingerprint: () => ticketFingerprint(journal.state, pipeline.settings),
      isBaseRed: async () => isKnownRed(pipeline, (await context.fetchAgain()).base),
    },
    now: () => clock.now(),
    attachments: () => listAttachments(forge, step),

    heads: () => context.heads(),
    fetchAgain: () => context.fetchAgain(),
    otherBases: once(() => context.fetchOtherBases()),
    setUp: (commit) => setUp(context, commit),
    unpushedCommit: () => unpushedCommit(repository, number, journal.state),
    share: (commit) => shareUnpushed(pipeline, journal, commit),
    filesWithSecrets: (patch) => filesWithSecrets(patch, pipeline.secrets()),
    isProtected: (path) => isProtected(path) || path === pipeline.settingsFile,

    run: async (spec) => {
      const earlier = findRun(journal.state, spec);
      const run = earlier?.ok ? earlier : await start(spec);
      if (!run.ok) throw new Halt({ kind: "failed", reason: run.problem });
      return run.answer;
    },
    tryRun: async (spec) => findRun(journal.state, spec) ?? start(spec),
    check: (subject) => check(context, subject),
    lastCheck: (subject) => lastCheck(context, subject),
    trial: (trial, purpose) => runTrial(context, trial, purpose),
    knownBaseFailure: async () => knownFailure(pipeline, (await context.heads()).base),
    updateForgeVerdict: async (judge) => {
      const { base: commit } = await context.heads();
      return updateVerdict(pipeline, { checker: "forge", commit, signal: context.signal }, judge);
    },

    ask: (hold, message) => {
      const response = journal.state.pass.responses[hold.key];
      if (!response) throw new Halt({ kind: "ask", hold, message });
      return response;
    },
    requireApproval: ({ cause, subject, detail }, message) => {
      if (isApproved(cause, subject)) return;
      throw new Halt({ kind: "ask", hold: { cause, key: approvalKey(cause, subject), detail }, message });
    },
    isApproved,

    append: (...events) => context.append(...events),
    record: (event) => context.record(event),
    recordEffect: (events) => (typeof events === "function" ? journal.update(events) : journal.append(events)),

    confirm: () => context.confirm(),
    push: async (intent, expected) => {
      await context.confirm();
      await context.append(intent);
      return repository.push(branches, intent.commit, expected);
    },
    awaitBlockers: () => awaitBlockers(pipeline, step),
    assertNotPaused: () => assertNotPaused(context),
    withLease: (name, action) =>
      name === "merge"
        ? withMergeLease(pipeline, { base: branches.base, signal: context.signal }, action)
        : store.withLease(`${name}:${repo}`, action, context.signal),
    releaseSlot: context.releaseSlot,
  };
  return step;
}

/** Stored journals hold these keys, such as `merge-<commit>`, so their form must stay. */
function approvalKey(cause: Approval["cause"], subject: Approval["subject"]): string {
  return [cause.replace(/_approval$/, ""), ...subject].map(String).join("-");
}
