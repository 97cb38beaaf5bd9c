// A fleet with an endless backlog for one base, in minutes of virtual time. The train's decisions are the product's own.
// What each of them costs mirrors src/pipeline/train/run.ts and src/pipeline/step/check.ts.
import { formBatch, nextMove } from "../src/domain/train/batch.ts";
import { lineOf } from "../src/domain/train/line.ts";
import { createRandom } from "../test/simulation/random.ts";
import { createClock } from "./virtual-time.ts";

export interface Fleet {
  /** Each has one slot for agents and one for checks. */
  workers: number;
  suiteMinutes: number;
  /** The share of changes that pass their own check and review, and fail together with what merges ahead of them. */
  failureRate: number;
  mergeBatch: number;
  openPullRequests: number;
}

interface Rider {
  number: number;
  /** Stands for its files. A tree is the sum of the changes in it, so equal files have equal results. */
  change: number;
  builtOn: number;
  clashes: boolean;
  leave(merged: boolean): void;
}

interface Car {
  rider: Rider;
  tree: number;
  passes: boolean;
}

const BASE = "main";
const RERUNS = 1;
const AGENT_SECONDS = [150, 450] as const;
const MERGE_MINUTES = 5 / 60;
const MERGES = { warmUp: 1000, measured: 10_000 };

export async function mergesPerHour(fleet: Fleet, seed: number) {
  const [clock, random] = [createClock(), createRandom(seed)];
  const [agentSlot, checkSlot] = [clock.slots(fleet.workers), clock.slots(fleet.workers)];
  const runAgent = () => agentSlot(random.between(...AGENT_SECONDS) / 60);
  const runCheck = () => checkSlot(fleet.suiteMinutes);

  const riders = new Map<number, Rider>();
  const results = new Map<number, boolean[]>();
  let [tip, merges, filed] = [0, 0, 0];
  let wakeTrain = () => {};

  async function triageAndPlan() {
    await runAgent();
    await runAgent();
  }

  /** Gives whether it merged. One that is sent back goes through all of this again. */
  async function implementAndRide(number: number) {
    const builtOn = tip;
    await runAgent();
    await runCheck();
    await runAgent();
    const [change, clashes] = [random.between(1, 2 ** 31), random.chance(fleet.failureRate)];
    return new Promise<boolean>((leave) => {
      riders.set(number, { number, change, builtOn, clashes, leave });
      wakeTrain();
    });
  }

  /** One of `max_open_pull_requests`. Triage and planning need none, so the next issue's go on meanwhile. */
  async function keepPullRequestOpen() {
    for (let planned = triageAndPlan(); ; ) {
      await planned;
      planned = triageAndPlan();
      const number = ++filed;
      for (let merged = false; !merged; ) merged = await implementAndRide(number);
    }
  }

  function stackOnTip(batch: number[]) {
    const approved = { base: BASE, boarded: true };
    const standings = [...riders.keys()].map((number) => ({ number, labels: [], approved, reserved: null }));
    const line = lineOf({ base: BASE, batch }, standings).slice(0, fleet.mergeBatch);
    return formBatch<Rider, Car>(
      line.flatMap((number) => riders.get(number) ?? []),
      (rider, top) => {
        const onto = top?.tree ?? tip;
        const passes = (top?.passes ?? true) && (!rider.clashes || onto === rider.builtOn);
        return { rider, tree: onto + rider.change, passes };
      },
    );
  }

  async function land({ rider, tree }: Car) {
    await clock.sleep(MERGE_MINUTES);
    [tip, merges] = [tree, merges + 1];
    riders.delete(rider.number);
    rider.leave(true);
  }

  async function goAlone(car: Car) {
    // On the base that it was built on, its own check counts.
    if (car.rider.builtOn !== tip) await runCheck();
    if (car.passes) return land(car);
    for (let rerun = 0; rerun < RERUNS; rerun++) await runCheck();
    // The base is checked too, before the change is blamed.
    await runCheck();
    riders.delete(car.rider.number);
    car.rider.leave(false);
  }

  async function runTrain() {
    for (let stack: Car[] = []; ; ) {
      if (riders.size === 0) await new Promise<void>((wake) => (wakeTrain = wake));
      stack = await stackOnTip(stack.map(({ rider }) => rider.number));
      const resultsOf = ({ tree }: Car) => results.get(tree) ?? [];
      const move = nextMove(stack.map(resultsOf), RERUNS);
      const cars = stack.slice(0, move.kind === "alone" ? 1 : move.count);
      const top = cars.at(-1);
      if (!top) throw new Error("A line with a rider in it always makes a batch.");
      if (move.kind === "alone") await goAlone(top);
      if (move.kind === "land") for (const car of cars) await land(car);
      if (move.kind === "check") {
        await runCheck();
        results.set(top.tree, [...resultsOf(top), top.passes]);
      }
    }
  }

  async function measure() {
    const from = await clock.runUntil(() => merges >= MERGES.warmUp);
    const to = await clock.runUntil(() => merges >= MERGES.warmUp + MERGES.measured);
    return (MERGES.measured * 60) / (to - from);
  }

  // Only the measuring ends. The rest are left waiting for a clock that has stopped.
  return Promise.race([runTrain(), ...Array.from({ length: fleet.openPullRequests }, keepPullRequestOpen), measure()]);
}
