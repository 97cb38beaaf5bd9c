import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { InProcessScheduler } from "../../src/scheduler/in-process.ts";

/** Jobs with no slot ask for the lane that `laneOf` names; jobs with one run until the test finishes them. */
function setUp(laneOf: (number: number) => string, runs = 3) {
  const timers = new Set<() => void>();
  const clock = {
    now: () => 0,
    after: (_ms, action) => {
      timers.add(action);
      return () => timers.delete(action);
    },
  };
  const scheduler = new InProcessScheduler(clock, {
    lanes: { triage: 2, plan: 2, implement: 1, review: 2, merge: 1 },
    runs,
  });
  const running = new Map();
  const looks: number[] = [];
  scheduler.start(async (job) => {
    const { number } = job.issue;
    if (job.lane) return new Promise((resolve) => running.set(number, { job, resolve }));
    looks.push(number);
    return { kind: "queue", lane: laneOf(number), priority: 3 };
  });
  const wake = async (...numbers: number[]) => {
    for (const number of numbers) scheduler.wake({ repo: "shop", number });
    await tick();
  };
  const finish = async (number: number, next: object = { kind: "rest" }) => {
    running.get(number).resolve(next);
    running.delete(number);
    await tick();
  };
  return { scheduler, running, looks, timers, wake, finish };
}

test("each stage has its own limit under an overall one, and a free slot goes at once to the later stage", async () => {
  const lanes = ["implement", "implement", "triage", "triage", "triage", "review", "merge"];
  const { running, wake, finish } = setUp((number) => lanes[number - 1]);
  await wake(1, 2, 3, 4, 5);
  await wake(6, 7);
  expect([...running.keys()]).toEqual([1, 3, 4, 7]);

  await finish(3);
  expect([...running.keys()]).toEqual([1, 4, 7, 6]);
});

test("a wake reaches a running job, starts no second one, and is not lost", async () => {
  const { running, looks, wake, finish } = setUp(() => "plan");
  await wake(1);
  let heard = 0;
  running.get(1).job.onWake(() => heard++);
  await wake(1);
  expect([heard, looks]).toEqual([1, [1]]);

  await finish(1);
  expect(looks).toEqual([1, 1]);
});

test("an issue that waits for a slot is still looked at when it is woken", async () => {
  const { running, looks, wake } = setUp(() => "implement");
  await wake(1, 2);
  await wake(2);
  expect([[...running.keys()], looks]).toEqual([[1], [1, 2, 2]]);
});

test.each([
  [{ kind: "retry", at: 59_000 }, false],
  [{ kind: "retry", at: 61_000 }, true],
  [{ kind: "poll", at: 1000 }, true],
])("after %j, idle within a minute is %s", async (next, expected) => {
  const { scheduler, timers, wake, finish } = setUp(() => "plan");
  await wake(1);
  let idle = false;
  void scheduler.idle(60_000).then(() => {
    idle = true;
  });
  await finish(1, next);
  expect([idle, timers.size]).toEqual([expected, 1]);
});

test("stopping aborts the running jobs and starts no other", async () => {
  const { scheduler, running, wake, finish } = setUp(() => "implement");
  await wake(1, 2);
  const stopped = scheduler.stop();
  expect(running.get(1).job.signal.aborted).toBe(true);
  await finish(1);
  await stopped;
  expect(running.size).toBe(0);
});
