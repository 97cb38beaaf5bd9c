import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { systemClock } from "../../src/app/wiring/clock.ts";
import type { Next } from "../../src/domain/rules/decide.ts";
import { openFleetScheduler } from "../../src/scheduler/fleet/index.ts";
import { openLink } from "../support/database-link.ts";
import { VirtualClock } from "../support/in-process/clock.ts";
import { type PostgresServer, postgresMissing, startPostgres } from "../support/postgres.ts";
import { drive, eventually, limitsOf, queue, REPOS, schedulerContract } from "./contract.ts";

const log = { info() {}, warn() {}, error() {} };
const open = (url: string, options = {}) =>
  openFleetScheduler(url, { limits: limitsOf(), repos: REPOS, clock: systemClock, log, ...options });

describe.skipIf(postgresMissing)("on Postgres", () => {
  let postgres: PostgresServer;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.stop());

  schedulerContract(async (limits) => open(await postgres.createDatabase(), { limits }));

  async function fleet(look: (number: number) => Next = () => queue("implement")) {
    const url = await postgres.createDatabase();
    return { url, join: async (options = {}, at = url) => drive(await open(at, options), look) };
  }

  test("limits are per process, and idle waits for every process", async () => {
    const { join } = await fleet();
    const [one, other] = await Promise.all([join(), join()]);
    one.wake(1, 2, 3);
    await eventually(() => expect([one.started.length, other.started.length]).toEqual([1, 1]));
    const idle = vi.fn();
    const whenIdle = one.scheduler.idle(0).then(idle);
    await one.finish(one.started[0]);
    await one.finish(await eventually(() => one.started[1] ?? expect.fail()));
    await sleep(300);
    expect(idle).not.toHaveBeenCalled();
    await other.finish(other.started[0]);
    await whenIdle;
    expect([...one.started, ...other.started].sort()).toEqual([1, 2, 3]);
  });

  test("a wake from another process reaches the running job, and starts no look beside it", async () => {
    const { join } = await fleet();
    const one = await join();
    one.wake(1);
    const heard = vi.fn();
    (await one.job(1)).onWake(heard);
    const other = await join();
    other.wake(1);
    await eventually(() => expect(heard).toHaveBeenCalled());
    await other.settle();
    expect([one.looks, other.looks]).toEqual([[1], []]);
  });

  test("a process takes no job of a repository that it does not serve", async () => {
    const { join } = await fleet();
    const one = await join({ repos: [REPOS[0]] });
    one.wake(101);
    await one.settle();
    await (await join()).job(101);
    expect(one.looks).toEqual([]);
  });

  test("a timer, a last wake and a stopped job all outlive their process", async () => {
    const { join } = await fleet((number) => (number === 1 ? { kind: "poll", at: Date.now() + 1500 } : queue("plan")));
    const one = await join();
    one.wake(1, 2);
    await one.job(2);
    one.wake(3);
    await one.scheduler.stop();
    const other = await join();
    await eventually(() => expect(other.looks).toEqual(expect.arrayContaining([1, 2, 3])));
  });

  test("a process that is cut off aborts its job before another, though full, takes it over", async () => {
    const { url, join } = await fleet();
    const link = await openLink(url);
    const one = await join({ leaseSeconds: 10 }, link.url);
    one.wake(1);
    const { signal } = await one.job(1);
    const other = await join({ leaseSeconds: 10 });
    other.wake(3);
    await other.job(3);
    link.cut();
    await eventually(() => expect(other.looks).toContain(1));
    expect(signal.aborted).toBe(true);
    await other.finish(3);
    const heard = vi.fn();
    const taken = await other.job(1);
    taken.onWake(heard);

    link.mend();
    one.wake(2);
    await one.job(2);
    await other.settle();
    expect([one.started, taken.signal.aborted, heard.mock.calls]).toEqual([[1, 2], false, []]);
  });

  test("a drain that is cut off lets its job run until the lease is over, and then ends", async () => {
    const { url, join } = await fleet();
    const [link, clock] = [await openLink(url), new VirtualClock()];
    const one = await join({ clock }, link.url);
    one.wake(1);
    const { signal } = await one.job(1);
    link.cut();
    const drained = vi.fn();
    void one.scheduler.drain().then(() => drained(signal.aborted));
    await eventually(() => {
      clock.advance(1000);
      expect(drained).toHaveBeenCalled();
    });
    expect(drained).toHaveBeenCalledWith(true);
  });

  test("a restart of Postgres aborts no job, and loses no wake or result", async () => {
    // An outage wakes every held job, and a look must then agree with what that job had come to.
    const planned = new Set<number>();
    const one = await (await fleet((number) => queue(planned.has(number) ? "review" : "plan"))).join();
    one.wake(1, 2);
    const [{ signal }] = [await one.job(1), await one.job(2)];
    const restarted = postgres.restart(1500);
    await sleep(500);
    planned.add(2);
    await one.finish(2, queue("review"));
    one.wake(3);
    await restarted;
    await one.job(3);
    expect([(await one.job(2)).lane, signal.aborted]).toEqual(["review", false]);
  });

  test("under a storm of wakes no issue runs twice at once, and each is seen after its last wake", async () => {
    const url = await postgres.createDatabase();
    const schedulers = await Promise.all([open(url), open(url), open(url)]);
    const [running, unseen, overlaps] = [new Set<number>(), new Set<number>(), [] as number[]];
    for (const scheduler of schedulers) {
      onTestFinished(() => scheduler.stop());
      scheduler.start(async ({ issue: { number }, lane }) => {
        if (running.has(number)) overlaps.push(number);
        running.add(number);
        unseen.delete(number);
        await sleep(number * 3);
        running.delete(number);
        return lane ? { kind: "rest" } : queue("plan");
      });
    }
    for (let turn = 0; turn < 300; turn++, await sleep(3)) {
      unseen.add(turn % 7);
      schedulers[turn % 3].wake({ repo: REPOS[0], number: turn % 7 });
    }
    await Promise.all(schedulers.map((scheduler) => scheduler.idle(0)));
    expect([overlaps, [...unseen]]).toEqual([[], []]);
  });

  test("a database that does not exist is an error that names the setting", async () => {
    await expect(open(`${await postgres.createDatabase()}_missing`)).rejects.toThrow(/does not exist.*database_url/);
  });
});
