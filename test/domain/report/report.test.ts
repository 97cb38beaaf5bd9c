import { expect, test } from "vitest";
import type { Response } from "../../../src/domain/journal/values.ts";
import { factsOf } from "../../../src/domain/report/facts.ts";
import { outlineOf } from "../../../src/domain/report/outline.ts";
import { periodOf } from "../../../src/domain/report/period.ts";
import { buildReport } from "../../../src/domain/report/report.ts";
import { spreadOf } from "../../../src/domain/report/statistics.ts";
import { percent } from "../../../src/domain/report/wording.ts";
import { DEFAULTS, type History, history } from "../../support/history.ts";

const NOON = Date.parse("2026-03-10T12:00Z");
const DAY = 86_400_000;

const reportOf = (issues: History[], days = 7) =>
  buildReport(
    issues.flatMap(({ entries }) => factsOf(entries)),
    periodOf(days, NOON),
    DEFAULTS,
  );

/** Each run takes a minute and costs $0.25. `meanwhile` happens after the gate has decided. */
function merged(score = 9, meanwhile = (_: History) => {}, options: Parameters<typeof history>[0] = {}) {
  const issue = history({ at: NOON - DAY, ...options });
  issue.triage(score);
  issue.gate();
  meanwhile(issue);
  issue.finish();
  return issue;
}

const answered = (response: Response) =>
  merged(3, (issue) => {
    issue.ask();
    issue.pass(3600);
    issue.answer(response);
  });

function routeBack(issue: History) {
  issue.plan();
  issue.routeBack();
  issue.gate();
}

test.each([
  [[], null, null],
  [[5], 5, 5],
  [[10, 1], 5.5, 10],
  [[10, 9, 8, 7, 6, 5, 4, 3, 2, 1], 5.5, 9],
  [[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 100], 6, 10],
])("the median and 90th percentile of %j are %s and %s", (values, median, p90) => {
  expect(spreadOf(values)).toEqual({ count: values.length, median, p90 });
});

test("throughput counts merges by UTC day, and leaves out what came before the period", () => {
  const dropped = history({ at: NOON });
  dropped.move("closed");
  const old = merged(9, undefined, { at: NOON - 2 * DAY });
  const { throughput, spending } = reportOf([merged(), merged(), old, dropped, history()], 2);
  expect(throughput).toEqual({
    ...{ merged: 2, adopted: 0, reverted: 0, epics: 0, dropped: 1, open: 1 },
    by_day: [
      { date: "2026-03-09", merged: 2 },
      { date: "2026-03-10", merged: 0 },
    ],
  });
  expect(spending).toEqual({ cost_usd: 2, runs: 8, unpriced_runs: 0 });
});

test("an epic is not a merged issue beside its children", () => {
  const epic = history({ at: NOON });
  epic.add({ type: "split", plan: merged().state().planning.plan?.plan ?? expect.fail("no plan") });
  epic.move("merged");
  expect(reportOf([epic, merged()]).throughput).toMatchObject({ merged: 1, epics: 1 });
});

test("time waiting for people is kept out of the stages, and time outside the pipeline out of everything", () => {
  const issue = merged(3, (planning) => {
    planning.ask();
    planning.pass(3600);
    planning.answer({ kind: "choice", option: 0 });
    planning.add({ type: "paused", by: "maintainer" });
    planning.pass(400);
    planning.add({ type: "unpaused", by: "maintainer" });
    planning.move("outside", { by: "maintainer" });
    planning.pass(9000);
    planning.move("plan", { by: "maintainer" });
  });
  const medians = Object.entries(reportOf([issue]).lead_time_seconds).map(([key, { median }]) => [key, median]);
  expect(Object.fromEntries(medians)).toEqual({
    ...{ triage: 60, plan: 180, implement: 60, review: 60 },
    ...{ people: 4000, without_people: 360, total: 4360 },
  });
});

test("an issue with any run of unknown cost is counted as unknown, not as cheap", () => {
  const partly = merged(9, undefined, { cost: (role) => (role === "implement" ? undefined : 0.25) });
  const unpriced = merged(9, undefined, { cost: () => undefined });
  const mixed = reportOf([merged(), partly, unpriced]);
  expect(mixed.cost_per_merged_usd).toEqual({ count: 1, unknown: 2, mean: 1, median: 1, p90: 1 });
  expect(mixed.spending).toEqual({ cost_usd: 1.75, runs: 12, unpriced_runs: 5 });

  const unknown = reportOf([unpriced]);
  expect(unknown.cost_per_merged_usd.mean).toBeNull();
  expect(unknown.spending.cost_usd).toBeNull();
  expect(JSON.stringify(outlineOf(unknown))).not.toContain("$");
});

test("answers, steering and a merge by hand are help; a time-out and a word after the merge are not", () => {
  const heard = { type: "heard", id: 1, author: "maintainer", body: "/steer Keep it small" } as const;
  const thanked = merged();
  thanked.add(heard);
  const byHand = history({ at: NOON });
  byHand.triage(9);
  byHand.move("merged");
  const helped = (issue: History) => factsOf(issue.entries)[0]?.helped;

  expect([merged(), merged(9, routeBack), answered({ kind: "timeout" }), thanked].map(helped)).not.toContain(true);
  const steered = merged(9, (issue) => issue.add(heard));
  const refused = merged(9, (issue) => issue.add({ type: "waiting", wait: { for: "merge", detail: "In the way." } }));
  expect([answered({ kind: "choice", option: 0 }), steered, byHand, refused].map(helped)).not.toContain(false);
  expect(reportOf([merged(), steered]).merged_unaided).toEqual({ count: 1, of: 2 });
});

test("a route-back counts against the first pass, not against the research that follows it", () => {
  const waiting = history({ at: NOON });
  waiting.triage(3.5);
  waiting.gate();
  waiting.ask();
  const { routes, by_clarity } = reportOf([merged(), merged(9, routeBack), merged(3), waiting]).gate;
  expect(routes).toMatchObject({
    direct: { issues: 2, merged: 2, routed_back: { count: 1, of: 2 }, cost_usd: { mean: 1.5 } },
    researched: { issues: 1, routed_back: { count: 0, of: 1 }, cost_usd: { mean: 1.25 } },
    asked: { issues: 1, merged: 0, routed_back: { count: 0, of: 0 }, cost_usd: { mean: null } },
  });
  expect(by_clarity).toMatchObject([
    { score: 3, issues: 2, routes: { direct: 0, researched: 1, asked: 1 } },
    { score: 9, issues: 2, routed_back: { count: 1, of: 2 } },
  ]);
});

test("an issue that is still queued for its first implement run is no evidence against route-backs", () => {
  const queued = history({ at: NOON });
  queued.triage(9);
  queued.gate();
  queued.plan();
  expect(reportOf([queued]).gate.routes.direct).toMatchObject({ issues: 1, routed_back: { of: 0 } });
});

test("only a person's choice counts as taking the recommendation", () => {
  const { gate } = reportOf([
    answered({ kind: "choice", option: 0 }),
    answered({ kind: "choice", option: 1 }),
    answered({ kind: "reply", text: "Both" }),
    answered({ kind: "timeout" }),
    answered({ kind: "proceed" }),
  ]);
  expect(gate.answers).toEqual({ recommended: 1, other_option: 1, own_words: 1, left_to_pipeline: 2 });
  expect(gate.took_recommendation).toEqual({ count: 1, of: 3 });
});

test("other thresholds obey the whole gate: needs_discovery always goes, an epic child never", () => {
  const marked = history({ at: NOON });
  marked.triage(10, true);
  marked.gate();
  const child = history({ at: NOON });
  child.triage(2);
  child.add({ type: "observed", cursor: 2, labels: ["hydraflow-epic-child"], open: true });
  child.gate();
  const { thresholds } = reportOf([marked, child, merged(4), merged(8, routeBack)]).gate;
  expect(thresholds.map(({ to_discovery }) => to_discovery.count)).toEqual([1, 1, 1, 1, 2, 2, 2, 2, 3, 3]);
  expect(thresholds.map(({ direct_route_backs }) => direct_route_backs.count)).toEqual([0, 0, 0, 0, 0, 0, 0, 0, 1, 1]);
});

test("a figure from fewer than twenty cases is marked, and rounding hides no exception", () => {
  const outline = (count: number) => outlineOf(reportOf(Array.from({ length: count }, () => merged())));
  expect(outline(19)).toMatchObject({
    flagged: true,
    headlines: [
      {},
      { value: "100%*" },
      { value: "0%*" },
      { value: "$1.00*" },
      {},
      { value: "0.00*" },
      { value: "<1s*" },
      {},
    ],
  });
  expect(outline(20)).toMatchObject({
    flagged: false,
    headlines: [
      {},
      { value: "100%" },
      { value: "0%" },
      { value: "$1.00" },
      {},
      { value: "0.00" },
      { value: "<1s" },
      {},
    ],
  });
  expect([1, 999].map((count) => percent({ count, of: 1000 }))).toEqual(["<1%", ">99%"]);
});

test("a merge counts after its issue is put back, and a second merge counts as another", () => {
  const issue = merged();
  issue.move("triage", { by: "operator" });
  expect(reportOf([issue]).throughput).toMatchObject({ merged: 1, open: 1 });
  issue.triage(9);
  issue.gate();
  issue.finish();
  expect(reportOf([issue])).toMatchObject({ throughput: { merged: 2, open: 0 }, spending: { runs: 8, cost_usd: 2 } });
});

/** Approved by review, and then `meanwhile`. The train lands it, so its journal has no `merging`. */
function landed(meanwhile: (issue: History) => void) {
  const issue = history({ at: NOON - DAY });
  issue.triage(9);
  issue.gate();
  issue.plan();
  issue.implement();
  issue.add({ type: "approved", commit: "a", mergeBase: "b", summary: "Fine." });
  meanwhile(issue);
  issue.move("merged");
  return issue;
}

test("a train's check, and its flake, count once for all its members, whose merges needed no help", () => {
  const check = { type: "train_checked", issues: [1, 2, 3] as number[] } as const;
  const rider = () =>
    landed(({ add }) => add({ ...check, id: 1, passed: false }, { ...check, id: 2, passed: true, flaky: true }));
  const own = { type: "checked", command: "test", commit: "a", passed: true } as const;
  const alone = landed(({ add }) => add(own, { ...own, base: "b" }, { type: "merging", commit: "a" }));
  expect(reportOf([rider(), rider(), rider(), alone])).toMatchObject({
    merging: { checks: 3, checks_per_merge: 0.75 },
    flaky_checks: [{ check: "check_command", flakes: 1, issues: 3 }],
    merged_unaided: { count: 4, of: 4 },
  });
});

test("the wait to merge runs from the last approval, and leaves out waits for people", () => {
  const waitOf = (meanwhile: (issue: History) => void) => reportOf([landed(meanwhile)]).merging.wait_seconds.median;
  const paused = ({ add, pass }: History) => {
    pass(10);
    add({ type: "paused", by: "maintainer" });
    pass(500);
    add({ type: "unpaused", by: "maintainer" });
    pass(20);
  };
  const approved = ({ move, pass }: History) => {
    pass(10);
    move("hitl", { hold: { cause: "merge_approval", key: "a", detail: "It is ready." } });
    pass(500);
    move("review", { by: "maintainer" });
    pass(7);
  };
  const sentBack = ({ move }: History) => move("implement", { cycle: "conflict" });
  expect([paused, approved, sentBack].map(waitOf)).toEqual([30, 7, null]);
});

test("a revert marks its merge, and is itself no merge, no drop and no part of the next try", () => {
  const request = { by: "maintainer", why: "", pullRequest: 1, title: "", head: "a", base: "b", guidance: 0 };
  const reverting = () => {
    const issue = merged();
    issue.add({ type: "moved", to: "implement", by: "maintainer", reason: "" }, { type: "revert_asked", request });
    issue.implement();
    return issue;
  };
  const [givenUp, issue] = [reverting(), reverting()];
  expect(reportOf([issue]).throughput).toMatchObject({ merged: 1, reverted: 0, open: 1 });
  givenUp.move("merged", { by: "maintainer" });
  expect(reportOf([givenUp]).throughput).toMatchObject({ merged: 1, reverted: 0, open: 0, dropped: 0 });

  issue.add({ type: "reverted" });
  issue.move("hitl", { hold: { cause: "reverted", key: "reverted", detail: "It is out." } });
  expect(reportOf([issue]).throughput).toMatchObject({ merged: 1, reverted: 1, open: 1 });
  issue.move("plan", { by: "maintainer" });
  issue.finish();
  expect(reportOf([issue])).toMatchObject({
    throughput: { merged: 2, reverted: 1, open: 0, dropped: 0 },
    cost_per_merged_usd: { mean: 0.875 },
    spending: { runs: 8 },
  });
});
