import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { moveState } from "../../src/app/operations/move-state.ts";
import { systemClock } from "../../src/app/wiring/clock.ts";
import { installationOf } from "../../src/app/wiring/home.ts";
import type { Entry } from "../../src/domain/journal/events.ts";
import type { Store } from "../../src/ports/store.ts";
import { openPostgresStore } from "../../src/store/postgres/index.ts";
import { lockRun } from "../../src/store/run-lock.ts";
import { createStore } from "../../src/store/store.ts";
import { scratchFolder, scratchRepository } from "../support/git.ts";
import { onGitHub } from "../support/github-world.ts";
import { type PostgresServer, postgresMissing, query, startPostgres } from "../support/postgres.ts";
import { notice, summaryOf } from "./contract.ts";
import { scratchDatabase } from "./scratch.ts";

const log = { info() {}, warn() {}, error() {} };
const issues = [
  { repo: "acme/shop", number: 1 },
  { repo: "acme/shop", number: 2 },
  { repo: "acme/site", number: 1 },
];
const paid: Entry = {
  seq: 251,
  at: 7,
  event: { type: "run_finished", run: 1, result: { kind: "stopped" }, usage: { costUsd: 0.25 } },
};

async function contents({ journals, transcripts, pauses, getFact, records }: Store) {
  const each = issues.flatMap((one) => [journals.read(one), journals.summary(one), transcripts.read(one, 0, 999)]);
  return Promise.all([
    ...each,
    journals.spent({ start: 0, end: 1e15 }),
    pauses.list(),
    getFact("base"),
    records.trains.all(),
  ]);
}

describe.skipIf(postgresMissing)("moving a state into Postgres", () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());

  async function setUp() {
    const [home, url] = [scratchFolder(), await server.createDatabase()];
    const { root } = scratchRepository({ "hydraflow.yaml": "forge: { kind: github, repo: acme/shop }\n" });
    const database = await scratchDatabase(join(home, "hydraflow.db"));
    const sqlite = createStore(database);
    const entries = [...Array.from({ length: 250 }, (_, index) => notice(index + 1, "a\0'🐙")), paid];
    for (const issue of issues) {
      await sqlite.journals.append(await sqlite.journals.claim(issue), entries, summaryOf());
      await sqlite.transcripts.append(issue, 1, [{ kind: "text", text: "a\0'🐙" }]);
    }
    await sqlite.pauses.set({ scope: "all", reason: "Night", until: 1_800_000_000_000, strikes: 1 });
    await sqlite.getOrSetFact("base", "trunk");
    await sqlite.records.trains.set("acme/shop:trunk", { repo: "acme/shop", base: "trunk", batch: [], checks: [] });
    const { store: postgres, close } = await openPostgresStore(url, { clock: systemClock, log });
    onTestFinished(close);
    const env = { HYDRAFLOW_HOME: home, HYDRAFLOW_DATABASE_URL: url };
    const markLocal = (repo: string) =>
      database.write((db) => db.insertInto("local_repos").values({ repo, revision: 1 }).execute());
    return { home, url, sqlite, postgres, markLocal, move: () => moveState({ cwd: root, env, log }) };
  }

  it("copies everything once, under this machine's installation, and leaves SQLite as it was", async () => {
    const { home, sqlite, postgres, move } = await setUp();
    await postgres.getOrSetFact("installation", "unused");
    const bytes = () => Buffer.concat(["", "-wal"].map((end) => readFileSync(join(home, `hydraflow.db${end}`))));
    const before = bytes();
    expect((await move()).rows).toEqual({
      summaries: 3,
      entries: 753,
      spending: 3,
      transcripts: 3,
      pauses: 1,
      facts: 1,
      trains: 1,
    });
    expect(bytes().equals(before)).toBe(true);
    expect(await contents(postgres)).toEqual(await contents(sqlite));
    expect(await postgres.getFact("installation")).toBe(installationOf(home));
    await expect(move()).rejects.toThrow("already has journals for acme/shop, acme/site");
  });

  it("keeps what a preview has already booked there", async () => {
    const { postgres, move } = await setUp();
    const booking = await postgres.previewRuns.book(issues[0], 1);
    await booking.settle({ result: { kind: "stopped" }, usage: { costUsd: 1 } }, 2);

    expect((await move()).rows.spending).toBe(3);
    expect(await postgres.journals.spent({ start: 0, end: 1e15 })).toBe(1.75);
  });

  it("lets another machine go on from unpushed work, unless it holds a secret", async () => {
    const asks = ({ write, issue }) => {
      write("draft.txt", issue.number === 1 ? "Half done.\n" : github.token);
      return { outcome: "blocked", summary: "Which currency?" };
    };
    const { github, world, file, merged } = await onGitHub({ script: { implement: [asks, {}] } });
    for (const _ of [1, 2]) await file();
    await world.run();
    world.configure({ database_url: await server.createDatabase() });

    const { exitCode, stderr } = await world.cli("migrate-db");
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining("the unpushed work of #2")]);
    expect(await github.inspect("for-each-ref", "--format=%(refname:rstrip=1)", "refs/hydraflow")).toBe(
      "refs/hydraflow/1",
    );

    world.env.HYDRAFLOW_HOME = scratchFolder();
    await github.maintainer.comment(1, "Euros.");
    await world.run();
    expect([merged(), await github.inspect("show", "main:draft.txt")]).toEqual([true, "Half done."]);
  });

  it("moves nothing when the counts differ", async () => {
    const { url, postgres, move } = await setUp();
    await postgres.transcripts.append({ repo: "acme/site", number: 9 }, 1, [{ kind: "note", text: "stray" }]);
    await expect(move()).rejects.toThrow("SQLite has 3 rows of transcripts, but Postgres would have 4");
    expect(await query(url, "select 1 from entries")).toEqual([]);
  });

  it("refuses a database in which another installation is at work", async () => {
    const { postgres, move } = await setUp();
    await postgres.getOrSetFact("installation", "another");
    await postgres.journals.append(await postgres.journals.claim({ repo: "acme/api", number: 1 }), [], summaryOf());
    await expect(move()).rejects.toThrow("another installation");
  });

  it("refuses while a run uses the state", async () => {
    const { home, move } = await setUp();
    onTestFinished(await lockRun(home));
    await expect(move()).rejects.toThrow("Another `hydraflow run`");
  });

  it("leaves the local forge behind, and refuses a state that has nothing else", async () => {
    const { postgres, markLocal, move } = await setUp();
    await markLocal("acme/site");
    expect(await move()).toMatchObject({ repos: ["acme/shop"], leftBehind: ["acme/site"] });
    expect(await postgres.journals.summaries("acme/site")).toEqual([]);
    await markLocal("acme/shop");
    await expect(move()).rejects.toThrow("state of the local forge");
  });
});
