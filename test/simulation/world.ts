import { settingsSchema } from "../../src/domain/settings.ts";
import { BOT, Colleagues } from "./colleagues.ts";
import { type Checker, ISSUES_WITH_TESTS, isFlawed, type LASTING, testOf } from "./faults.ts";
import { ModelForge } from "./model-forge.ts";
import { ModelGit } from "./model-git.ts";
import { ModelStore } from "./model-store.ts";
import { createRandom } from "./random.ts";
import { Referee } from "./referee.ts";
import { regret, troubleTrain } from "./train-trouble.ts";
import { VirtualTime } from "./virtual-time.ts";

/** A replica lags by less than the time that the pipeline gives an unconfirmed write to show. */
const MAX_LAG_MS = 4000;

/** Everything outside the engine. Each seed has its own settings, and its own mix of troubles. */
export class World {
  readonly time = new VirtualTime();
  readonly git = new ModelGit();
  readonly store = new ModelStore();
  readonly forge = new ModelForge(this.git, this.time.now);
  readonly referee = new Referee(this);
  readonly colleagues = new Colleagues(this);
  readonly lasting = new Set<(typeof LASTING)[number]>();
  allMended = false;
  /** Whether two checks at once clash, as over a port. */
  readonly sharedPort;
  readonly #checked = new Set<string>();
  readonly random;
  readonly remote;
  readonly sharedAccount;
  readonly settings;
  /** The chance of each trouble at each opportunity. */
  readonly chaos;
  /** Many issues come at once, checks are slow and little else holds them up, so that batches form. */
  readonly crowded;
  readonly checkMs: [least: number, most: number];
  /** How often the seed got to what is rare, without which its promises would hold for nothing. */
  readonly tally = {
    "green batches": 0,
    "red batches": 0,
    "troubles aimed at a train": 0,
    "tips checked after half a batch": 0,
    "waits behind a conflict": 0,
    reverts: 0,
  };
  /** Kills the process that is running, if one is. */
  kill: (where: string) => void = () => {};

  constructor(
    seed: number,
    readonly trace: (line: string) => void,
  ) {
    const random = createRandom(seed);
    const { pick } = random;
    this.random = random;
    const crowded = seed % 5 === 0;
    this.crowded = crowded;
    this.checkMs = crowded ? [15_000, 20_000] : [100, 5000];
    this.remote = random.chance(crowded ? 0.6 : 0.75);
    this.sharedAccount = random.chance(0.5);
    this.sharedPort = random.chance(0.3);
    this.chaos = {
      flakes: pick([0, 0.1, crowded ? 0.2 : 0.4]),
      crashes: pick(crowded ? [0, 0.0005, 0.002] : [0, 0.002, 0.01]),
      errors: pick(crowded ? [0, 0.005, 0.02] : [0, 0.01, 0.04]),
      staleReads: this.remote ? pick([0, 0.1, 0.3]) : 0,
      agents: crowded ? 0 : pick([0, 0.1, 0.3]),
      whims: crowded ? 0.02 : pick([0.05, 0.15, 0.3]),
      conflicts: crowded ? pick([0, 0.3]) : 0.3,
      cheats: crowded ? 0.05 : 0.3,
      clashes: pick([0, 0.3, 0.6]),
      trains: crowded ? pick([0, 0.3, 0.6]) : 0,
      regrets: pick([0, 0.15, 0.4]),
    };
    const roomy = { merge: "auto", plan_approval: "auto", max_issue_runs: 30, max_daily_cost_usd: 200 };
    this.settings = settingsSchema.parse({
      check_command: "test",
      ci_grace_seconds: 20,
      trusted_bots: [BOT],
      merge: pick(["auto", "auto", "auto", "manual", "manual", "proven"]),
      plan_approval: pick(["auto", "auto", "auto", "manual"]),
      shape_timeout_minutes: pick([undefined, 1]),
      max_issue_runs: pick([6, 15, 30]),
      max_daily_cost_usd: pick([4, 200, 200]),
      max_open_pull_requests: pick([1, 10]),
      max_concurrent_runs: pick([1, 4]),
      merge_batch: pick(crowded ? [1, 2, 2, 8, 8, 8, 8] : [1, 2, 8]),
      ...(crowded && { ...roomy, max_open_pull_requests: 10, max_concurrent_runs: 8 }),
    });

    const { forge, git, store, referee } = this;
    const tests = Object.fromEntries(ISSUES_WITH_TESTS.map((issue) => [testOf(issue), "strict"]));
    git.branches.set("main", git.commit({ ...git.at(git.base).files, ...tests }, [git.base]));
    forge.lag = () => (random.chance(this.chaos.staleReads) ? random.between(1, MAX_LAG_MS) : 0);
    forge.onMerge = (pull, request) => referee.pipelineMerges(pull.issue, request);
    forge.onMerged = (pull) => {
      referee.train.merged(pull);
      if (this.remote) troubleTrain(this, 3000);
      regret(this, pull.issue);
    };
    forge.onRerun = (commit) => this.#startCi(commit);
    store.onAppend = (issue, entry) => {
      trace(`#${issue} ${JSON.stringify(entry.event).slice(0, 220)}`);
      referee.journalGrows(issue, entry);
    };
    git.onPush = (branch, from, to) => {
      if (!this.colleagues.rewriting) referee.branchMoves(branch, from, to);
      for (const pull of forge.pulls) if (pull.branch === branch && pull.state === "open") pull.head = to;
      if (branch === "main") this.#startCi(to);
      else if (!forge.checks.has(to)) this.time.after(random.between(0, 10_000), () => this.#startCi(to));
    };
    this.#startCi(git.base);
  }

  /** Only a commit's first run with each checker can flake, so a rerun always clears it. */
  passes(commit: string, checker: Checker) {
    const flakes = !this.#checked.has(checker + commit) && this.random.chance(this.chaos.flakes);
    this.#checked.add(checker + commit);
    return !flakes && !isFlawed(this.git.at(commit).files, checker);
  }

  #startCi(commit: string) {
    const check = { id: String(this.forge.nextId()), name: "ci", state: "pending" as const };
    this.forge.checks.set(commit, check);
    const state = this.passes(commit, "ci") ? "passed" : "failed";
    this.time.after(this.random.between(1000, this.crowded ? 5000 : 30_000), () => Object.assign(check, { state }));
  }

  calm() {
    Object.assign(this.chaos, { crashes: 0, errors: 0, staleReads: 0, agents: 0, trains: 0, regrets: 0 });
  }
}
