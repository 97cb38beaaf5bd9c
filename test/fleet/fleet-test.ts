import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { fold } from "../../src/domain/journal/fold.ts";
import { countTrains, LIST_TREES, loggedCheck, readChecks, uncheckedTrees } from "../crashes/checks.ts";
import { createRepository } from "../support/gitea-repository.ts";
import type { GiteaServer } from "../support/gitea-server.ts";
import { type PostgresServer, query } from "../support/postgres.ts";
import { createFleet, type Fleet, until } from "./machines.ts";

/** Four are held, one on each machine, and the rest wait for a slot. */
export const FEWEST_ISSUES = 5;
/** With this many, the machine that is checking a batch is killed too. */
const ISSUES_FOR_TRAIN = 20;
const TAKE_OVER_SECONDS = 60;

const NOTE_WHO_APPENDS = `
  alter table entries
    add column machine text default current_setting('application_name'),
    add column stored_at timestamptz default clock_timestamp()`;

interface Servers {
  gitea: GiteaServer;
  postgres: PostgresServer;
}
type GiteaFleet = Fleet & { remote: Awaited<ReturnType<typeof createRepository>> };
type Check = (what: string, found: unknown, expected: unknown) => void;

/** Runs a watcher and three workers through every mishap, and returns all that is then wrong. */
export async function fleetTest(servers: Servers, issues: number, say: (line: string) => void = () => {}) {
  const [remote, url] = await Promise.all([createRepository(servers.gitea), servers.postgres.createDatabase()]);
  // A take-over that was counted as a failed attempt would stop the issue.
  const settings = (folder: string) => ({
    ...{ max_workers: 1, max_concurrent_runs: 2, max_issue_attempts: 1, merge_batch: 8 },
    check_command: loggedCheck(folder, issues < ISSUES_FOR_TRAIN ? 0 : 2),
  });
  const fleet = { ...(await createFleet(remote, url, 0.1, settings)), remote };
  const faults: string[] = [];
  const check: Check = (what, found, expected) => {
    if (!isDeepStrictEqual(found, expected))
      faults.push(`${what}: ${JSON.stringify(found)}, expected ${JSON.stringify(expected)}`);
  };
  await playOut(fleet, servers, issues, check, say)
    .catch((error) => faults.push(String(error)))
    .finally(fleet.stop);
  if (faults.length === 0) rmSync(fleet.folder, { recursive: true, force: true, maxRetries: 3 });
  else faults.push(`The logs are in ${fleet.folder}.`);
  return faults;
}

async function playOut(
  fleet: GiteaFleet,
  { postgres }: Servers,
  issues: number,
  check: Check,
  say: (line: string) => void,
) {
  const { folder, remote, url } = fleet;
  const heldOn = (machine: string) => {
    const file = join(folder, `held-${machine}`);
    return until(`${machine} implements`, () => (existsSync(file) ? Number(readFileSync(file, "utf8")) : 0));
  };
  const appends = (number: number, since: number) =>
    query(url, "select machine, stored_at from entries where number = $1 and stored_at > $2 order by seq", [
      number,
      new Date(since),
    ]);

  writeFileSync(join(folder, "hold"), "");
  const numbers = await fleet.file(issues);
  const [killed, frozen, drained] = await Promise.all(["killed", "frozen", "drained"].map(fleet.start));
  await query(url, NOTE_WHO_APPENDS);
  const watcher = await fleet.start("watcher");
  const [ofKilled, ofFrozen, steered] = await Promise.all(["killed", "frozen", "drained", "watcher"].map(heldOn));
  say("Every machine is in the middle of an implement run.");

  const transcript = async () => (await fleet.cli("watcher", "logs", String(steered))).stdout;
  await until("the transcript crosses machines", async () =>
    /: implement\n.*Working on drained/s.test(await transcript()),
  );
  rmSync(join(folder, "held-drained"));
  await remote.maintainer.comment(steered, "/steer Use tabs.");
  const ofDrained = await heldOn("drained");
  say("A live transcript and a directive have crossed machines.");

  killed.signal("SIGKILL");
  frozen.signal("SIGSTOP");
  const struckAt = Date.now();
  drained.signal("SIGTERM");
  await drained.says(/Draining/);
  const runsBefore = runsOn(fleet, "drained");
  rmSync(join(folder, "hold"));
  check("the drained worker's exit status", await drained.exitCode(), 0);
  check("runs that it began while draining", runsOn(fleet, "drained") - runsBefore, 0);
  const returned = await fleet.start("drained");
  await postgres.restart(2000);
  say("One worker is killed, one is frozen, one has drained and come back, and Postgres has restarted.");

  for (const [machine, number] of [
    ["killed", ofKilled],
    ["frozen", ofFrozen],
  ] as const) {
    const byAnother = async () => (await appends(number, struckAt)).find((row) => row.machine !== machine);
    const seconds = ((await until(`#${number} is taken over`, byAnother)).stored_at - struckAt) / 1000;
    check(`#${number} was taken over within ${TAKE_OVER_SECONDS} s`, seconds <= TAKE_OVER_SECONDS || seconds, true);
    say(`The ${machine} worker's issue was taken over after ${seconds.toFixed(1)} s.`);
  }

  if (issues >= ISSUES_FOR_TRAIN) {
    const before = readChecks(folder).length;
    const inBatch = () =>
      readChecks(folder)
        .slice(before)
        .find(({ ofTrain, passed }) => ofTrain && !passed)?.machine;
    const machine = await until("a batch is checked", inBatch);
    (machine === "watcher" ? watcher : returned).signal("SIGKILL");
    await fleet.start(machine);
    say("The machine that was checking a batch is killed, and has come back.");
  }

  // Once the issue is at rest, the thawed worker has no reason to claim it afresh.
  const isAtRest = async () => {
    const queued = await query(url, "select from hydraflow_jobs.job where singleton_key = $1", [String(ofFrozen)]);
    return queued.length === 0 && (await fleet.finished()).includes(ofFrozen);
  };
  const patienceMs = 120_000 + issues * 30_000;
  await until(`#${ofFrozen} is at rest`, isAtRest, patienceMs);
  frozen.signal("SIGCONT");
  await frozen.says(new RegExp(`#${ofFrozen} went back to the fleet`));
  say("The frozen worker is thawed, with a finished run in its hands.");

  const isDone = async () =>
    (await fleet.finished()).length === issues && (await query(url, "select from hydraflow_jobs.job")).length === 0;
  await until("every issue has finished", isDone, patienceMs);
  frozen.signal("SIGTERM");
  check("the thawed worker's exit status", await frozen.exitCode(), 0);

  const stale = (await appends(ofFrozen, struckAt)).filter((row) => row.machine === "frozen");
  check("the thawed worker's appends", stale, []);
  check("the thawed worker's commits on any ref", await remote.inspect("log", "--all", "-Gheld on frozen"), "");
  const merged = (number: number) => remote.inspect("show", `main:issue-${number}.txt`);
  check("the drained worker's run was merged", (await merged(ofDrained)).includes("held on drained"), true);
  check("the directive reached the implementer", (await merged(steered)).includes("steered"), true);
  await audit(fleet, numbers, check);
  const { batches, halfWayTips } = countTrains(folder);
  say(`${batches} batches passed, and ${halfWayTips} tips that half a batch had left.`);
}

function runsOn({ folder }: Fleet, machine: string) {
  const lines = readFileSync(join(folder, "runs.log"), "utf8").split("\n");
  return lines.filter((line) => line.startsWith(`${machine} `)).length;
}

async function audit({ folder, remote, url }: GiteaFleet, numbers: number[], check: Check) {
  const refs = async (prefix: string) =>
    (await remote.inspect("for-each-ref", "--format=%(refname)", prefix)).split("\n");
  const commits = (await remote.inspect("log", "--format=%s", "main")).match(/Finish issue \d+/g);
  check("commits on main", commits?.sort(), numbers.map((number) => `Finish issue ${number}`).sort());
  check("tips that were not checked", uncheckedTrees(folder, (await remote.inspect(...LIST_TREES)).split("\n")), []);
  check("pull requests", (await refs("refs/pull")).length, numbers.length);
  check("branches", await refs("refs/heads"), ["refs/heads/main"]);

  const started = readFileSync(join(folder, "runs.log"), "utf8").split("\n");
  for (const number of numbers) {
    const { state, labels, comments } = await remote.api("maintainer", "GET", `/issues/${number}`);
    check(`#${number}`, [state, labels.map(({ name }: { name: string }) => name)], ["closed", ["hydraflow-fixed"]]);
    const all: { user: { login: string } }[] = await remote.api("maintainer", "GET", `/issues/${number}/comments`);
    check(
      `#${number}'s status comments, of ${comments}`,
      all.filter(({ user }) => user.login === "pipeline").length,
      1,
    );

    const rows = await query(url, "select seq::int, at::float8, event from entries where number = $1 order by seq", [
      number,
    ]);
    const { runs } = fold(rows.map((row) => ({ ...row, event: JSON.parse(row.event) })));
    for (const role of ["triage", "plan", "implement", "review"]) {
      const ends = runs.filter((run) => run.role === role).map((run) => run.end?.result.kind);
      check(`#${number}'s ${role} runs`, ends, [...ends.slice(1).fill("stopped"), "answer"]);
      const seen = started.filter((line) => line.endsWith(` ${number} ${role}`)).length;
      check(`#${number}'s ${role} runs that no journal knows of`, Math.max(seen - ends.length, 0), 0);
    }
  }
}
