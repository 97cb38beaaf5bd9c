import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { createWorld } from "../support/world.ts";

const PAGE = 4096;

/** Other processes write the database, so that this one holds no connection to it. */
async function withJournal() {
  const world = await createWorld({ script: { triage: { verdict: "close" } } });
  await world.cli("issue", "new", "--title", "Add a file");
  await world.run();
  const file = join(world.home, "hydraflow.db");
  const script = "new (require('libsql'))(process.argv[1]).exec(process.argv[2] + '; pragma wal_checkpoint(truncate)')";
  const sql = (statement: string) => execaSync(process.execPath, ["-e", script, file, statement]);
  const doctor = async () => {
    const { exitCode, stdout } = await world.cli("doctor", "--json");
    const { ok, findings } = JSON.parse(stdout);
    return {
      exitCode,
      ok,
      findings,
      database: findings.find(({ subject }: { subject: string }) => subject === "database"),
    };
  };
  sql("select 1");
  return { world, file, sql, doctor };
}

test("a damaged database is named, with what to do, beside the other findings, and is left as it is", async () => {
  const { world, file, doctor } = await withJournal();
  const sound = readFileSync(file);
  const files = readdirSync(world.home);
  expect(await doctor()).toMatchObject({ exitCode: 0, database: { level: "ok" } });

  const middle = Math.floor(sound.length / PAGE / 2) * PAGE;
  const damaged = {
    garbage: Buffer.from("not a database\n".repeat(1000)),
    empty: Buffer.alloc(0),
    "cut in half": sound.subarray(0, middle),
    "cut within its last page": sound.subarray(0, -100),
    "overwritten in the middle": Buffer.from(sound).fill(0xff, middle, middle + 2 * PAGE),
  };
  for (const [how, bytes] of Object.entries(damaged)) {
    writeFileSync(file, bytes);
    expect(await doctor(), how).toMatchObject({
      ...{ exitCode: 1, ok: false },
      database: {
        level: "problem",
        detail: expect.stringContaining(`${file} is damaged`),
        fix: expect.stringContaining("backup"),
      },
      findings: expect.arrayContaining([expect.objectContaining({ subject: "agent", level: "ok" })]),
    });
    expect(readFileSync(file).equals(bytes), how).toBe(true);
    expect(readdirSync(world.home), how).toEqual(files);
  }
});

test("a row that cannot be read is named by its issue", async () => {
  const { sql, doctor } = await withJournal();
  sql("update local_issues set title = 'not JSON'");
  expect((await doctor()).database.detail).toContain("local_issues.title");
  for (const event of ["'{\"type\":'", '\'{"type":"unheard_of"}\'', "cast(x'22ff22' as text)"]) {
    sql(`update entries set event = ${event} where seq = 2`);
    expect((await doctor()).database, event).toMatchObject({
      level: "problem",
      detail: expect.stringContaining("#1 in repo cannot be read (entries.event)"),
    });
  }
});

test("a newer version's database is not called damaged", async () => {
  const { sql, doctor } = await withJournal();
  sql("pragma user_version = 999; update entries set event = '{}'");
  expect((await doctor()).database).toMatchObject({
    level: "problem",
    detail: expect.stringContaining("newer HydraFlow"),
  });
});

test("the database is checked while run is running, whatever its folder is called", async () => {
  const world = await createWorld({ env: { HYDRAFLOW_HOME: "../state #1? 100%" } });
  await world.serve();
  await world.cli("issue", "new", "--title", "Add a file");
  expect(await world.cli("doctor")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("100%/hydraflow.db is intact"),
  });
});
