import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import type { IssueRef } from "../../src/domain/issue.ts";
import type { Lane, Next } from "../../src/domain/rules/decide.ts";
import type { Job, Limits, Scheduler } from "../../src/ports/scheduler.ts";

export const REPOS = ["shop", "acme/blog's"];
const LANES = { triage: 2, plan: 2, implement: 1, review: 2, merge: 1 };
export const limitsOf = (runs = 3): Limits => ({ lanes: LANES, runs });

export const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 60_000, interval: 10 });
export const queue = (lane: Lane, priority = 3): Next => ({ kind: "queue", lane, priority });

/** Issues below 100 are the first repository's, and the rest the second's. */
const issueOf = (number: number): IssueRef => ({ repo: REPOS[number < 100 ? 0 : 1], number });
const BYSTANDER = 99;

/** A job with no slot answers with `look`. One with a slot runs until the test finishes it, or it is aborted. */
export function drive(scheduler: Scheduler, look: (number: number) => Next) {
  const running = new Map<number, { job: Job; finish(next: Next): void }>();
  const looks: number[] = [];
  const started: number[] = [];
  let bystanderLooks = 0;
  onTestFinished(() => scheduler.stop());
  scheduler.start(async (job) => {
    const { number } = job.issue;
    if (number === BYSTANDER) {
      bystanderLooks++;
      return { kind: "rest" };
    }
    if (!job.lane) {
      looks.push(number);
      return look(number);
    }
    started.push(number);
    const next = await new Promise<Next>((finish) => {
      running.set(number, { job, finish });
      void once(job.signal, "abort").then(() => finish({ kind: "rest" }));
    });
    running.delete(number);
    return next;
  });

  const wake = (...numbers: number[]) => {
    for (const number of numbers) scheduler.wake(issueOf(number));
  };
  const jobOf = (number: number) => eventually(() => running.get(number) ?? expect.fail(`#${number} is not running`));
  /** Passes another issue through a few times, so that whatever was going to start has started. */
  const settle = async () => {
    for (const goal = bystanderLooks + 4; bystanderLooks < goal; ) {
      const before = bystanderLooks;
      // Woken each time round, since in a fleet another process may be the one to look.
      await eventually(() => {
        if (bystanderLooks === before) wake(BYSTANDER);
        expect(bystanderLooks).toBeGreaterThan(before);
      });
    }
  };
  return {
    ...{ scheduler, running, looks, started, wake, settle },
    job: async (number: number) => (await jobOf(number)).job,
    finish: async (number: number, next: Next = { kind: "rest" }) => (await jobOf(number)).finish(next),
  };
}

/** Whether the promise has resolved by the time that `wait` has. */
async function resolvesDuring(promise: Promise<unknown>, wait: () => Promise<unknown>) {
  let resolved = false;
  void promise.then(() => {
    resolved = true;
  });
  await wait();
  return resolved;
}

/** What every scheduler promises. */
export function schedulerContract(open: (limits: Limits) => Promise<Scheduler>) {
  const setUp = async (look: (number: number) => Next, runs?: number) => drive(await open(limitsOf(runs)), look);

  test("lanes have limits under an overall one, merges are outside it, and a free slot goes to the later stage", async () => {
    const lanes: Lane[] = ["implement", "implement", "triage", "triage", "triage", "review", "merge"];
    const { started, wake, settle, finish } = await setUp((number) => queue(lanes[number - 1]));
    wake(1, 2, 3, 4, 5);
    await settle();
    wake(6, 7);
    await settle();
    expect(started.toSorted()).toEqual([1, 3, 4, 7]);

    await finish(3);
    await settle();
    expect(started.slice(4)).toEqual([6]);
  });

  test("a job that gives up its slot goes on, and still keeps the scheduler from being idle", async () => {
    const { scheduler, started, wake, settle, job, finish } = await setUp(() => queue("implement"));
    wake(1, 2, 3);
    (await job(1)).releaseSlot();
    await settle();
    expect(started).toEqual([1, 2]);

    for (const number of [2, 3]) await finish(number);
    expect(await resolvesDuring(scheduler.idle(0), settle)).toBe(false);
  });

  test("new limits hold for the next jobs, and a closed repository gets none", async () => {
    const { scheduler, looks, started, wake, settle } = await setUp(() => queue("plan"), 1);
    wake(1, 2);
    await settle();
    expect(started).toEqual([1]);

    scheduler.setLimits({ ...limitsOf(3), repos: new Map([[REPOS[1], { ...limitsOf(3), closed: true }]]) });
    wake(101);
    await settle();
    expect([started, looks.includes(101)]).toEqual([[1, 2], false]);
  });

  test("a wake reaches a running job, starts no second one, and is not lost", async () => {
    const { looks, started, wake, settle, job, finish } = await setUp(() => queue("plan"));
    wake(1);
    const heard = vi.fn();
    (await job(1)).onWake(heard);
    wake(1);
    await settle();
    expect([heard.mock.calls.length, looks, started]).toEqual([1, [1], [1]]);

    await finish(1, { kind: "retry", at: Date.now() + 3_600_000 });
    await eventually(() => expect(looks).toEqual([1, 1]));
  });

  test("a listener that comes after the wake still hears of it", async () => {
    const { wake, settle, job } = await setUp(() => queue("plan"));
    wake(1);
    const running = await job(1);
    wake(1);
    await settle();
    const heard = vi.fn();
    running.onWake(heard);
    expect(heard).toHaveBeenCalledOnce();
  });

  test("an issue that waits for a slot is looked at when woken, and keeps its one place in line", async () => {
    const { scheduler, looks, started, wake, settle, finish } = await setUp(() => queue("implement"));
    wake(1, 2, 3);
    await settle();
    wake(2);
    await settle();
    expect([looks, started]).toEqual([[1, 2, 3, 2], [1]]);

    for (const number of [1, 2, 3]) await finish(number);
    await scheduler.idle(0);
    expect(started).toEqual([1, 2, 3]);
  });

  test("urgent issues go first, even before a later stage", async () => {
    const wants = [queue("plan"), queue("review"), queue("plan", 2), queue("triage", 0), queue("plan", 1)];
    const { started, wake, settle, job, finish } = await setUp((number) => wants[number - 1], 1);
    wake(1);
    await job(1);
    wake(2, 3, 4, 5);
    await settle();
    for (const number of [1, 4, 5, 3, 2]) await finish(number);
    expect(started).toEqual([1, 4, 5, 3, 2]);
  });

  test("the urgent issues of a backlog are looked at first", async () => {
    const scheduler = await open(limitsOf());
    for (const number of [1, 2, 3, 4, 5, 6]) scheduler.wake(issueOf(number), number === 6 ? 0 : 3);
    await scheduler.idle(0);
    const { looks } = drive(scheduler, () => ({ kind: "rest" }));
    await scheduler.idle(0);
    expect(looks).toEqual([6, 1, 2, 3, 4, 5]);
  });

  test("repositories take turns, however long the line of one is", async () => {
    const { started, wake, settle, job, finish } = await setUp(() => queue("implement"));
    wake(1);
    await job(1);
    wake(2, 3, 4, 101, 102);
    await settle();
    for (let done = 0; done < 6; done++) await finish(await eventually(() => started[done] ?? expect.fail()));
    expect(started).toEqual([1, 101, 2, 102, 3, 4]);
  });

  test("a repository's own limit holds, and leaves the other slots to others", async () => {
    const limits = { ...limitsOf(), repos: new Map([[REPOS[0], limitsOf(1)]]) };
    const { started, wake, settle } = drive(await open(limits), () => queue("plan"));
    wake(1, 2);
    await settle();
    wake(101);
    await settle();
    expect(started).toEqual([1, 101]);
  });

  test.each(["retry", "poll"] as const)("a %s timer brings a look, and not before its time", async (kind) => {
    const times: number[] = [];
    const { wake } = await setUp(() => (times.push(Date.now()) > 1 ? { kind: "rest" } : { kind, at: times[0] + 300 }));
    wake(1);
    await eventually(() => expect(times).toHaveLength(2));
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(295);
  });

  test.each([
    ["retry", 50_000, false],
    ["retry", 600_000, true],
    ["poll", 50_000, true],
  ] as const)("with a %s in %d ms, idle within a minute is %s", async (kind, ms, expected) => {
    const { scheduler, wake, settle, finish } = await setUp(() => queue("plan"));
    wake(1);
    const idle = scheduler.idle(60_000);
    expect(await resolvesDuring(idle, settle)).toBe(false);
    await finish(1, { kind, at: Date.now() + ms });
    expect(await resolvesDuring(idle, expected ? () => idle : settle)).toBe(expected);
  });

  test("draining lets the running job finish and starts no other", async () => {
    const { scheduler, started, wake, settle, job, finish } = await setUp(() => queue("implement"));
    wake(1, 2);
    await settle();
    const { signal } = await job(1);
    const drained = scheduler.drain();
    expect(await resolvesDuring(drained, () => new Promise((resolve) => setTimeout(resolve, 200)))).toBe(false);
    await finish(1, queue("review"));
    await drained;
    expect([started, signal.aborted]).toEqual([[1], false]);
  });

  test("stopping aborts the running jobs, waits for them and starts no other", async () => {
    const { scheduler, running, started, wake, settle, job } = await setUp(() => queue("implement"));
    wake(1, 2);
    await settle();
    const { signal } = await job(1);
    await scheduler.stop();
    await scheduler.idle(0);
    expect([signal.aborted, running.size, started]).toEqual([true, 0, [1]]);
  });
}
