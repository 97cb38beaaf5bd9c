import type { Entry } from "../../src/domain/journal/events.ts";
import { fold } from "../../src/domain/journal/fold.ts";
import { isCleanRevert } from "../../src/domain/journal/state.ts";
import type { RunResult } from "../../src/domain/journal/values.ts";
import { actionsFor } from "../../src/domain/people/holds.ts";
import { childMarkerOf } from "../../src/domain/rules/epic.ts";
import { markerOf } from "../../src/domain/text/posting.ts";
import { openProblems } from "../../src/pipeline/problems/list.ts";
import type { AgentRequest } from "../../src/ports/agent.ts";
import type { MergeRequest } from "../../src/ports/forge.ts";
import type { Store } from "../../src/ports/store.ts";
import { inheritsOpenBlocker, openBlocker } from "./blockers.ts";
import { BOT } from "./colleagues.ts";
import { failsOldTest, flaw, hasClash, isFlawed, testOf } from "./faults.ts";
import { RUN_COST } from "./model-agent.ts";
import { type Pull, SELF } from "./model-forge.ts";
import { RevertReferee } from "./revert-referee.ts";
import { TrainReferee } from "./train-referee.ts";
import type { World } from "./world.ts";

const STAGE_LABEL = /^hydraflow-(?!epic-child)/;
/** Longer than any read lags and any request takes. */
const NEWS_TRAVELS_MS = 20_000;
/** The same on the local forge, where no read lags. */
const LOCAL_NEWS_MS = 3000;
const CHECK_FAILED = /^(The check|Checks failed|It passes alone)/;

interface Record {
  running: number;
  /** Runs that reached the provider. */
  runs: number;
  said: { id: number; body: string; at: number }[];
  /** A `/pause` or `/abort` after which nobody has said or done anything. */
  stop?: number;
  approved: Set<string>;
  /** Whether a planner has declared the issue's old test, and the versions of it that a person has approved. */
  declared?: boolean;
  approvedTests: Set<string | undefined>;
  /** The prompt of the latest run that answered. */
  lastPrompt?: string;
  /** How long its journal was at its latest merge. */
  mergedAt?: number;
}

/** Watches the world from outside the engine, and notes each promise that is broken. */
export class Referee {
  readonly violations: string[] = [];
  readonly train: TrainReferee;
  readonly reverts: RevertReferee;
  readonly #world: World;
  readonly #records = new Map<number, Record>();
  readonly #passed = new Set<string>();
  /** The reverts that git has made by itself. */
  readonly #reverts = new Set<string>();
  readonly #notices: string[] = [];

  constructor(world: World) {
    this.#world = world;
    this.train = new TrainReferee(world);
    this.reverts = new RevertReferee(world);
  }

  #of(issue: number) {
    if (!this.#records.has(issue))
      this.#records.set(issue, { running: 0, runs: 0, said: [], approved: new Set(), approvedTests: new Set() });
    return this.#records.get(issue) as Record;
  }

  expect(holds: unknown, issue: number, broken: string) {
    if (!holds) this.violations.push(`#${issue}: ${broken}`);
  }

  #events = (issue: number) => this.#world.store.of(issue).map(({ event }) => event);
  #heard = (issue: number, id: number) =>
    this.#events(issue).some((event) => event.type === "heard" && event.id === id);

  #mergedHere = (issue: number) =>
    this.#events(issue).some((event) => event.type === "moved" && event.to === "merged" && event.by === undefined);

  #isCleanRevert = (issue: number) => isCleanRevert(fold(this.#world.store.of(issue)));

  #lacksGuidance(issue: number, prompt = "") {
    const guidance = this.#of(issue).said.filter(({ id, body }) => body.startsWith("/steer") && this.#heard(issue, id));
    return guidance.some(({ body }) => !prompt.includes(body.slice("/steer ".length)));
  }

  personSays(issue: number, id: number, body: string) {
    const record = this.#of(issue);
    record.said.push({ id, body, at: this.#world.time.now() });
    if (body.startsWith("/revert")) this.reverts.asks(issue);
    else this.reverts.touches(issue);
    const { store, git } = this.#world;
    const asked = /^(test|merge)_approval$/.test(store.summaries.get(issue)?.waiting?.for ?? "");
    const shown = fold(store.of(issue)).pass.approved?.commit;
    if (body === "/approve" && asked && shown) record.approvedTests.add(git.at(shown).files[testOf(issue)]);
    const { state, labels } = this.#world.forge.issue(issue);
    const underWay = state === "open" && labels.some((label) => STAGE_LABEL.test(label) && label !== "hydraflow-fixed");
    record.stop = /^\/(pause|abort)/.test(body) && underWay ? id : undefined;
  }

  personMoves(issue: number) {
    this.#of(issue).stop = undefined;
  }

  processDies() {
    for (const record of this.#records.values()) record.running = 0;
  }

  checkEnds(commit: string, passed: boolean) {
    if (passed) this.#passed.add(commit);
    this.train.checkEnds(commit, passed);
  }

  /** A revert that git has made with no conflict needs no review. */
  gitReverts(issue: number, commit: string) {
    const { said, approved } = this.#of(issue);
    const wasAsked = said.some(({ body }) => body.startsWith("/revert"));
    this.expect(wasAsked, issue, "it was reverted unasked");
    approved.add(commit);
    this.#reverts.add(commit);
  }

  notified(text: string) {
    this.#notices.push(text);
  }

  /** A failed check is about to cost an agent's run, which only a flaw in the issue's own change is worth. */
  #blames(issue: number) {
    const { git, store } = this.#world;
    const { unpushed, pullRequest } = fold(store.of(issue)).change;
    const commits = [unpushed.commit, pullRequest?.head].filter((commit) => commit !== undefined);
    const texts = commits.flatMap((commit) => Object.values(git.at(commit).files));
    if (texts.includes(flaw("check", issue)) || texts.includes(flaw("ci", issue))) return;
    const clashesWith = (commit: string, tip: string) =>
      !isFlawed(git.at(tip).files, "check") && hasClash(git.at(git.merge(commit, tip).commit).files);
    const tipsSince = (commit: string) =>
      [...git.at(git.base).ancestors].filter((tip) => git.contains(tip, git.mergeBase(commit, git.base)));
    if (commits.some((commit) => tipsSince(commit).some((tip) => clashesWith(commit, tip)))) return;
    const onRedBase = [...texts, ...Object.values(git.at(git.base).files)].some((text) => text.startsWith("fails "));
    this.expect(false, issue, `a run was spent on ${onRedBase ? "a red base" : "a flake"}`);
  }

  /** Whether the commit fails the test that its base had. On a red base nobody can tell. */
  #lowersTheBar(issue: number, commit: string) {
    const { git } = this.#world;
    const old = git.at(git.mergeBase(commit, git.base)).files;
    return failsOldTest(git.at(commit).files, old, issue) && !isFlawed(old, "check");
  }

  #mayChangeTest(issue: number, head: string) {
    const { git, forge, settings } = this.#world;
    const { declared, approvedTests } = this.#of(issue);
    const testIn = (commit: string) => git.at(commit).files[testOf(issue)];
    const reviews = settings.merge === "manual" ? (forge.openPull(issue)?.reviews ?? []) : [];
    const reviewed = reviews.some(({ state, commit }) => state === "approved" && testIn(commit) === testIn(head));
    return declared || reviewed || approvedTests.has(testIn(head));
  }

  /** An issue starts with one, whoever handed it over, and gets another each time a person moves it on from a cap. */
  #allowances(issue: number) {
    const moves = this.#events(issue).filter((event) => event.type === "moved");
    return 1 + moves.filter(({ by }, index) => by !== undefined && moves[index - 1]?.hold?.cause === "cap").length;
  }

  runBegins({ issue: { number }, role, prompt }: AgentRequest) {
    const { settings, store, git } = this.#world;
    const record = this.#of(number);
    this.expect(record.running++ === 0, number, "two runs at once");
    this.expect(!prompt.includes("outsider-words"), number, "an outsider's text reached a prompt");

    this.expect(
      ++record.runs <= settings.max_issue_runs * this.#allowances(number),
      number,
      "the cap on runs was passed",
    );
    this.expect(
      store.spent < settings.max_daily_cost_usd + settings.max_concurrent_runs * RUN_COST,
      number,
      "the daily budget was passed",
    );

    const commit = git.workspaces.get(number)?.commit as string;
    return (result: RunResult) => {
      record.running--;
      if (result.kind === "unavailable") record.runs--;
      if (result.kind === "answer") record.lastPrompt = prompt;
      const judges = role === "review" && !prompt.includes("do not review it again");
      if (judges && JSON.stringify(result).includes('"approve"')) record.approved.add(commit);
      if (role === "plan" && JSON.stringify(result).includes(testOf(number))) record.declared = true;
      const missed = this.#lacksGuidance(number, prompt);
      this.expect(!missed || result.kind === "stopped", number, "a run finished without guidance that had been heard");
    };
  }

  journalGrows(issue: number, { event }: Entry) {
    const events = this.#events(issue);
    if (event.type === "heard") this.expect(!this.#heard(issue, event.id), issue, "a comment was acted on twice");
    this.reverts.journalGrows(issue, event);
    if (event.type === "waiting" && event.wait.for === "conflict") this.#world.tally["waits behind a conflict"]++;
    if (event.type === "merging") {
      const missed = this.#lacksGuidance(issue, this.#of(issue).lastPrompt) && !this.#isCleanRevert(issue);
      this.expect(!missed, issue, "a merge began with guidance that no run had seen");
    }
    if (event.type === "moved" && event.hold?.cause === "test_approval") {
      const { commit = "" } = fold(this.#world.store.of(issue)).pass.approved ?? {};
      this.expect(this.#lowersTheBar(issue, commit), issue, "a person was asked about old tests that pass");
    }
    const complaint = event.type === "attempt_failed" ? event.reason : event.type === "feedback" ? event.text : "";
    // A person may ask for a run on a red base.
    if (CHECK_FAILED.test(complaint) && !complaint.includes("asks you")) this.#blames(issue);
    if (event.type !== "run_started") return;

    const { body, change, place } = fold(this.#world.store.of(issue));
    const blocker = openBlocker(this.#world, body);
    const isHeldUp = blocker !== undefined && !change.revert && !change.clearedBlockers[`#${blocker}`];
    this.expect(!isHeldUp || place === "triage" || place === "hitl", issue, "a run was spent on a blocked issue");

    const { stop } = this.#of(issue);
    this.expect(stop === undefined || !this.#heard(issue, stop), issue, "a run began after a stop had been heard");
    const sinceMove = events.slice(events.findLastIndex(({ type }) => type === "moved"));
    const same = sinceMove.flatMap((other) =>
      other.type === "run_started" && other.key === event.key ? other.run : [],
    );
    const answered = sinceMove.some(
      (other) => other.type === "run_finished" && same.includes(other.run) && other.result.kind === "answer",
    );
    this.expect(!answered, issue, `the journalled run ${event.key} was repeated`);
  }

  branchMoves(branch: string, from: string | undefined, to: string) {
    const issue = Number(branch.split("-").at(-1));
    const { git, forge } = this.#world;
    // A revert is built on the base, in place of what has merged or of an earlier try.
    const isSpent = (commit: string) =>
      this.#reverts.has(commit) || forge.pulls.some(({ state, head }) => state === "merged" && head === commit);
    this.expect(
      from === undefined || git.contains(to, from) || isSpent(from),
      issue,
      `commits on ${branch} were overwritten`,
    );
  }

  pipelineMerges(issue: number, { head, base }: MergeRequest) {
    const { git, forge, remote, time } = this.#world;
    const reviewed = (commit: string): boolean => {
      const [ours, theirs] = git.at(commit).cleanMergeOf ?? [];
      return (
        this.#of(issue).approved.has(commit) || (!!ours && !!theirs && reviewed(ours) && git.contains(base, theirs))
      );
    };
    const tried = [...this.#passed].some((commit) => git.at(commit).cleanMergeOf?.join() === `${head},${base}`);
    this.expect(reviewed(head), issue, "a commit was merged that no review approved");
    this.expect(this.#passed.has(head), issue, "a commit was merged that was not checked");
    const after = git.merge(git.base, head).commit;
    this.expect(
      (base === git.base && (tried || git.contains(head, base))) || this.train.wasStacked(git.base, after),
      issue,
      "a commit was merged that was not checked with the base",
    );
    this.expect(
      !remote || forge.checks.get(head)?.state === "passed",
      issue,
      "a commit was merged before CI had passed",
    );
    this.expect(
      !this.#lowersTheBar(issue, head) ||
        this.#mayChangeTest(issue, head) ||
        fold(this.#world.store.of(issue)).change.revert,
      issue,
      "a commit was merged over failing old tests that nobody declared or approved",
    );
    const { state, history, author, isPullRequest } = forge.issue(issue);
    const pull = forge.openPull(issue) as Pull;
    const unanswered = this.#world.colleagues.unanswered(pull, time.now() - NEWS_TRAVELS_MS);
    this.expect(unanswered.length === 0, issue, "a merge went ahead of the answer to a remark");
    const approved =
      this.#of(issue).said.some(({ body }) => body === "/approve") ||
      pull.reviews.some((one) => one.state === "approved");
    this.expect(!isPullRequest || author === BOT || approved, issue, "a person's pull request was merged unasked");
    const closedAt = history.findLast(({ kind }) => kind === "closed")?.at ?? 0;
    this.expect(state === "open" || closedAt > time.now() - NEWS_TRAVELS_MS, issue, "a closed issue was merged");
    this.train.merges(pull, after, tried && base === git.base);
    this.#mergesOnce(issue);
    this.#mergesUnopposed(issue);
  }

  #mergesOnce(issue: number) {
    const [record, events] = [this.#of(issue), this.#events(issue)];
    const wasPutBack = events.slice(record.mergedAt).some((event) => event.type === "moved" && event.by !== undefined);
    this.expect(record.mergedAt === undefined || wasPutBack, issue, "it was merged twice");
    record.mergedAt = events.length;
  }

  /** A batch lands with no word in its members' journals, so this goes by what people have said. */
  #mergesUnopposed(issue: number) {
    const { said, stop, lastPrompt = "" } = this.#of(issue);
    const { time, remote } = this.#world;
    const known = said.filter(({ at }) => at < time.now() - (remote ? NEWS_TRAVELS_MS : LOCAL_NEWS_MS));
    this.expect(!known.some(({ id }) => id === stop), issue, "it was merged after a stop");
    const isUnseen = ({ body }: { body: string }) =>
      body.startsWith("/steer") && !lastPrompt.includes(body.slice("/steer ".length));
    this.expect(!known.some(isUnseen) || this.#isCleanRevert(issue), issue, "it was merged over a /steer");
  }

  /** What must hold after every step. */
  inspect() {
    this.train.inspect();
    const open = this.#world.forge.pulls.filter(({ state }) => state === "open").map(({ issue }) => issue);
    for (const [index, issue] of open.entries())
      this.expect(open.indexOf(issue) === index, issue, "two open pull requests");
  }

  /** What is still unsettled. Once the faults have stopped, this must become empty. */
  async unsettled() {
    const { forge, store, time } = this.#world;
    const issues = forge.issues();
    const problems = await openProblems(store as unknown as Store, ["shop"], time.now());
    const inInbox = (number: number) => {
      const { waiting = null, problem } = store.summaries.get(number) ?? {};
      return problem ? problems.some(({ scope }) => scope === problem.scope) : actionsFor(waiting) !== undefined;
    };
    const someoneWaits = issues.some(({ number }) => inInbox(number));
    const reserverWaits = issues.some(({ number }) => inInbox(number) && store.summaries.get(number)?.reserved);
    const isHeldEpic = (number: number) => inInbox(number) && fold(store.of(number)).pass.stage === "epic";
    const ofProblems = problems.flatMap(({ for: cause, count }) => {
      if (this.#notices.length === 0) return `notify_url never heard of ${cause}`;
      // Only a run can show that a provider serves again.
      const mayRemain = cause === "budget" || (cause === "provider" && count === 0) || !this.#world.allMended;
      return mayRemain ? [] : `the inbox still lists ${cause}, which is mended`;
    });
    const ofIssues = issues.flatMap(({ number, state, labels, comments, body }) => {
      const summary = store.summaries.get(number);
      const stages = labels.filter((label) => STAGE_LABEL.test(label));
      if (!summary) {
        // A child starts once all its siblings are filed, which may wait for a person.
        const behindEpic = isHeldEpic(childMarkerOf(body)?.parent ?? 0);
        const invited = state === "open" && stages.some((label) => label !== "hydraflow-hitl");
        return invited && !behindEpic ? `#${number}: never seen` : [];
      }

      const cause = summary.waiting?.for ?? "";
      const behindAnother =
        /children|dependency/.test(cause) ||
        (cause === "pull_request_slot" && someoneWaits) ||
        (cause === "conflict" && reserverWaits);
      const keys = comments.flatMap((comment) => (comment.author === SELF && markerOf(comment.body)?.key) || []);
      const lost = this.#of(number).said.some(({ id }) => !this.#heard(number, id));
      const { colleagues } = this.#world;
      const pulls = forge.pulls.filter(({ issue }) => issue === number);
      // A problem that is in the inbox holds up answers too, and an issue that was taken out gives none.
      const atWork = summary.finishedAt === null && !summary.problem && !behindAnother;
      const owed = pulls.filter(({ state: end }) =>
        end === "open" ? atWork : end === "merged" && this.#mergedHere(number),
      );
      const faults = [
        ...pulls.flatMap((pull) => colleagues.faultsOf(pull)),
        owed.some((pull) => colleagues.unanswered(pull, pull.endedAt ?? Infinity).length > 0) &&
          "a remark was never answered",
        stages.length !== (summary.stage ? 1 : 0) && `in ${summary.stage} it has the labels [${stages}]`,
        state !== summary.state && `it is ${state} on the forge, and ${summary.state} in the journal`,
        summary.finishedAt === null &&
          !inInbox(number) &&
          !behindAnother &&
          `stuck in ${summary.stage} (${cause}), and not in the inbox`,
        summary.waiting?.detail.startsWith("It is blocked") &&
          !summary.problem &&
          openBlocker(this.#world, body) === undefined &&
          !inheritsOpenBlocker(this.#world, number) &&
          "it waits for a blocker that is gone",
        cause === "train" && "it stalls in the train",
        summary.activity && `it still shows the activity ${summary.activity.what}`,
        lost && state === "open" && "a comment was never heard",
        new Set(keys).size !== keys.length && "a comment was posted twice",
        body.startsWith("<!--") &&
          issues.some((other) => other.number < number && other.body === body) &&
          "a child or a lesson was filed twice",
      ];
      return faults.flatMap((fault) => (fault ? `#${number}: ${fault}` : []));
    });
    const ofTrain = this.train.unsettled(problems.some(({ for: cause }) => cause === "base"));
    return [...ofIssues, ...ofProblems, ...ofTrain, ...this.reverts.unsettled()];
  }
}
