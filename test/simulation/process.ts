import { mutex } from "../../src/domain/async.ts";
import { LastingError, UserError } from "../../src/domain/errors.ts";
import { advance } from "../../src/pipeline/advance.ts";
import { CheckSlots } from "../../src/pipeline/checks/slots.ts";
import { withIssueLease } from "../../src/pipeline/journal.ts";
import type { Pipeline } from "../../src/pipeline/pipeline.ts";
import { announceProblems } from "../../src/pipeline/problems/announce.ts";
import { Watcher } from "../../src/pipeline/watcher.ts";
import { repeat } from "../../src/ports/clock.ts";
import type { History } from "../../src/ports/workspace.ts";
import { InProcessScheduler } from "../../src/scheduler/in-process.ts";
import { runAgent } from "./model-agent.ts";
import { SELF } from "./model-forge.ts";
import { troubleTrain } from "./train-trouble.ts";
import type { World } from "./world.ts";

const POLL_MS = 5000;
const ANNOUNCE_MS = 10_000;

/** One life of `hydraflow run`: the real engine, with every way out of it leading into the model. */
export function startProcess(world: World) {
  const { time, random, chaos, forge, git, store, referee, settings, trace } = world;
  let dead = false;
  const clock = { now: time.now, after: (ms: number, action: () => void) => time.after(ms, () => dead || action()) };
  const sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((resolve) => {
      const endEarly = () => clock.after(50, resolve);
      signal?.addEventListener("abort", endEarly, { once: true });
      time.after(signal?.aborted ? 0 : ms, () => {
        // Node keeps a combined signal for as long as it has a listener, and with it this whole world.
        signal?.removeEventListener("abort", endEarly);
        if (!dead) resolve();
      });
    });

  function die(where: string) {
    if (!dead) {
      dead = true;
      trace(`killed ${where}`);
      referee.processDies();
      time.after(random.between(100, 20_000), () => startProcess(world));
    }
    // A new one each time, since a shared promise would keep all that waits on it in memory.
    return new Promise<never>(() => {});
  }

  world.kill = die;

  /** Each call takes time, and the process may be killed just before or just after it. Over a network it may fail too. */
  function perilous<T extends object>(port: T, network: boolean): T {
    const call =
      (name: string, effect: (...args: unknown[]) => unknown) =>
      async (...args: unknown[]) => {
        await sleep(network ? random.between(20, 400) : random.between(0, 5));
        if (random.chance(chaos.crashes)) return die(`before ${name}`);
        if (network && random.chance(chaos.errors)) throw new UserError(`${name} failed`);
        if (network && world.lasting.has("token")) throw new LastingError("Renew the token.");
        if (name === "push" && world.lasting.has("push")) throw new LastingError("Allow the push.");
        const result = await effect(...args);
        if (random.chance(chaos.crashes)) return die(`after ${name}`);
        if (network) await sleep(random.between(20, 400));
        // Few calls answer a remark, so at the usual rate hardly a seed would lose the reply to one.
        const losses = chaos.errors * (name === "replyInThread" ? 10 : 1);
        if (network && random.chance(losses)) throw new UserError(`the reply to ${name} was lost`);
        return result;
      };
    return Object.fromEntries(Object.entries(port).map(([name, effect]) => [name, call(name, effect)])) as T;
  }

  let checksRunning = 0;
  async function check(
    { commit }: { commit: string },
    signal: AbortSignal,
    onStart: (command: string) => Promise<void>,
  ) {
    await onStart("check_command");
    const clashes = ++checksRunning > 1 && world.sharedPort;
    await sleep(random.between(...world.checkMs), signal);
    checksRunning--;
    const passed = world.passes(commit, "check") && !clashes && !signal.aborted;
    if (!signal.aborted) referee.checkEnds(commit, passed);
    return { command: "check_command", passed, output: "" };
  }

  async function checkStack(revision: { commit: string; base: string }, signal: AbortSignal) {
    troubleTrain(world, world.checkMs[0]);
    const result = await check(revision, signal, async () => {});
    trace(`the train's check of ${revision.commit} on ${revision.base} ${result.passed ? "passed" : "did not pass"}`);
    if (!signal.aborted) referee.train.stackEnds(revision, result.passed);
    if (result.passed) troubleTrain(world, 3000);
    return result;
  }

  const history = git.history();
  const revert: History["revert"] = async (issue, ...rest) => {
    const built = await history.revert(issue, ...rest);
    if (built.conflicts.length === 0) referee.gitReverts(issue, built.commit);
    return built;
  };

  const leases = new Map<string, ReturnType<typeof mutex>>();
  /** `signal` ends only the wait for the lease. */
  const withLease = <T>(name: string, action: () => Promise<T>, signal?: AbortSignal) =>
    new Promise<T>((resolve, reject) => {
      const giveUp = () => reject(signal?.reason);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", giveUp);
      if (!leases.has(name)) leases.set(name, mutex());
      void leases.get(name)?.(async () => {
        signal?.removeEventListener("abort", giveUp);
        if (!signal?.aborted) await action().then(resolve, reject);
      });
    });

  const width = world.crowded ? 8 : 2;
  const lanes = { triage: 2, plan: 2, implement: width, review: width, merge: 1 };
  const scheduler = new InProcessScheduler(clock, { lanes, runs: settings.max_concurrent_runs });
  const { append, claim } = store.journals;
  const { trains } = store.records;
  const pipeline = {
    repo: "shop",
    installation: "simulated",
    settings,
    dailyBudgetUsd: () => settings.max_daily_cost_usd,
    startedAt: time.now(),
    checkSlots: new CheckSlots(() => settings.max_concurrent_runs),
    mayRunCode: true,
    followsPolicy: async () => true,
    fallbackFor: async () => undefined,
    clock,
    pollMs: POLL_MS,
    log: { info: trace, warn: trace, error: trace },
    forge: {
      self: async () => SELF,
      ...perilous(forge.port(), true),
      server: world.remote ? perilous(forge.server(), true) : undefined,
      batches: world.remote ? undefined : perilous(forge.batches(), true),
    },
    repository: {
      defaultBase: "main",
      ...history,
      revert,
      ...perilous(git.remote(), true),
      workspace: (issue: number) => ({
        directory: "",
        ...perilous(git.workspace(issue), false),
        withScratchClone: git.scratchClone(issue),
        check,
        checkStack,
      }),
    },
    store: {
      journals: { ...store.journals, ...perilous({ append, claim }, false) },
      pauses: store.pauses,
      records: { ...store.records, trains: { ...trains, ...perilous({ set: trains.set }, false) } },
      transcripts: { append: async () => {} },
      withLease,
    },
    agentFor: async () => ({ provider: "model", run: (request) => runAgent(world, request, sleep) }),
    secrets: () => [],
    onRead: (issue) => watcher.noteRead(issue),
    backlog: async () => watcher.openIssues(),
    wake: (number: number, priority?: number) => scheduler.wake({ repo: "shop", number }, priority),
    mayTakeOver: () => false,
    onOwned() {},
    onUnavailable() {},
    onAppend() {},
    async onStoreFailure() {},
  } as unknown as Pipeline;

  const repos = new Map([["shop", async (text: string) => referee.notified(text)]]);
  repeat(clock, ANNOUNCE_MS, () => announceProblems({ ...pipeline, repos }));

  const watcher = new Watcher(pipeline);
  watcher.start().then(
    () => scheduler.start((job) => withIssueLease(pipeline, job.issue.number, () => advance(pipeline, job))),
    () => die("by an error at the start"),
  );
}
