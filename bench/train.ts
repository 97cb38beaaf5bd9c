import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { INSTANT_AGENT, type LocalRig, median, rounded, SLOW_CHECK, withLocalForge } from "./local-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

const LOOK_EVERY_MS = 1000;

interface Row {
  stage: string;
  waiting: { for: string } | null;
}

/** A way to have every change ready at one moment. `land` gives the number of checks that had begun by then. */
interface Way {
  name: string;
  settings: object;
  land(rig: LocalRig, issues: number): Promise<number>;
}

const approvedAtOnce: Way = {
  name: "approved while `run` is stopped",
  settings: { merge: "manual" },
  async land(rig, issues) {
    await rig.cli("run", "--until-idle");
    for (let number = 1; number <= issues; number++)
      await rig.cli("issue", "comment", `${number}`, "--body", "/approve");
    const before = rig.checks();
    await rig.cli("run", "--until-idle");
    return before;
  },
};

const heldByLock: Way = {
  name: "held up by a lock in the checkout",
  settings: {},
  land(rig) {
    const lock = join(rig.root, ".git", "index.lock");
    writeFileSync(lock, "");
    return rig.whileRunning(async ({ until }) => {
      const untilAll = (are: (row: Row) => boolean) =>
        until(async () => (await rig.json("status", "--all")).issues.every(are), LOOK_EVERY_MS);
      await untilAll(({ waiting }) => waiting?.for === "merge");
      const before = rig.checks();
      rmSync(lock);
      await untilAll(({ stage }) => stage === "merged" || stage === "hitl");
      return before;
    });
  },
};

/** The checks from the moment that all are ready, for each way of getting there and each speed of the check. */
async function checksToLand(issues: number, test: string, target: { checks: number; merges: number }) {
  const measurements: Measurement[] = [];
  for (const way of [approvedAtOnce, heldByLock]) {
    for (const [speed, check] of Object.entries({ instant: test, "3 s": `${SLOW_CHECK}; ${test}` })) {
      // With no rework allowed, a culprit goes to a person, and so runs no check that is not the train's doing.
      const settings = { ...way.settings, max_open_pull_requests: issues, max_review_fix_attempts: 0 };
      await withLocalForge({ check, settings }, async (rig) => {
        await rig.file(issues);
        const before = await way.land(rig, issues);
        const merged = (await rig.commits()) - 1;
        if (merged !== target.merges) throw new Error(`${merged} issues were merged, not ${target.merges}.`);
        const details = [`${merged} landed; ${before} checks came before all were ready`];
        const what = `${speed} checks, ${way.name}`;
        measurements.push({ what, value: rig.checks() - before, atMost: target.checks, details });
      });
    }
  }
  return measurements;
}

export const readyChanges: Scenario = {
  name: "ready-changes",
  about: "Runs of check_command to land 20 changes that are ready at once",
  run: () => checksToLand(20, "true", { checks: 4, merges: 20 }),
};

export const clash: Scenario = {
  name: "clash",
  about: "The same for 16, of which the third and the seventh pass alone and fail together",
  run: () => checksToLand(16, "test ! -f issue-3.txt || test ! -f issue-7.txt", { checks: 12, merges: 15 }),
};

export const oneFile: Scenario = {
  name: "one-file",
  about: "30 issues that each add a line to the end of one file, with an agent that keeps both sides of a conflict",
  run: () =>
    withLocalForge({ agent: [...INSTANT_AGENT, "--append", "CHANGELOG.md"] }, async (rig) => {
      await rig.commit("CHANGELOG.md", "# Changes\n");
      await rig.file(30);
      await rig.cli("run", "--until-idle");
      const { runs, runsOfEach, people } = await rig.tally();
      const lines = readFileSync(join(rig.root, "CHANGELOG.md"), "utf8").split("\n");
      const wrong = runsOfEach.filter((_, n) => lines.filter((line) => line === `- Issue ${n + 1}.`).length !== 1);
      const details = [`${runs} in all`];
      return [
        { what: "most implement runs of one issue", value: Math.max(...runsOfEach), atMost: 2, details },
        { what: "people needed", value: people, atMost: 0 },
        { what: "issues whose line is not on the base just once", value: wrong.length, atMost: 0 },
      ];
    }),
};

const landOne = (settings: object) =>
  withLocalForge({ check: "true", settings }, async (rig) => ({ ms: await rig.pipeline(1), checks: rig.checks() }));

export const loneIssue: Scenario = {
  name: "lone-issue",
  about: "One issue from label to merge, by default and with merge_batch 1, which has no train",
  async run() {
    const rounds = [];
    for (let round = 0; round < 15; round++)
      rounds.push({ ours: await landOne({}), plain: await landOne({ merge_batch: 1 }) });
    const [ours, plain] = [median(rounds.map(({ ours }) => ours.ms)), median(rounds.map(({ plain }) => plain.ms))];
    return [
      { what: "checks", value: Math.max(...rounds.map(({ ours }) => ours.checks)), atMost: 1 },
      {
        what: "times the time with merge_batch 1",
        value: rounded(ours / plain),
        // The aim is 1. Two runs of the very same code differ by up to a tenth.
        atMost: 1.1,
        details: [`${Math.round(ours)} ms against ${Math.round(plain)} ms`],
      },
    ];
  },
};
