import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, it } from "vitest";
import { UserError } from "../../src/domain/errors.ts";
import { openDatabase } from "../../src/store/database.ts";
import { MIGRATIONS, type Migration } from "../../src/store/migrations.ts";
import { createStore } from "../../src/store/store.ts";
import { failureOf } from "../support/error-kind.ts";
import { scratchFolder } from "../support/git.ts";
import { notice, storeContract, summaryOf } from "./contract.ts";
import { scratchDatabase } from "./scratch.ts";

storeContract("SQLite", async () => createStore(await scratchDatabase()));

const forget: Migration = async (db) => void (await db.deleteFrom("facts").execute());

it("creates a folder that only its owner can enter", async () => {
  const home = join(scratchFolder(), "home");
  await scratchDatabase(join(home, "state.db"));
  expect(statSync(home).mode & 0o777).toBe(0o700);
});

it("opens an up-to-date database while another connection holds the write lock", async () => {
  const file = join(scratchFolder(), "state.db");
  const writer = await scratchDatabase(file);
  await createStore(writer).getOrSetFact("base", "trunk");
  expect(await writer.write(async () => createStore(await scratchDatabase(file)).getFact("base"))).toBe("trunk");
});

it("backs a database up before migrating it, and the older version then refuses it untouched", async () => {
  const file = join(scratchFolder(), "state.db");
  await createStore(await scratchDatabase(file)).getOrSetFact("base", "trunk");
  const newer = await openDatabase(file, [...MIGRATIONS, forget]);
  expect(await createStore(newer).getFact("base")).toBeUndefined();
  await newer.close();
  const backup = await scratchDatabase(`${file}.v${MIGRATIONS.length}.backup`);
  expect(await createStore(backup).getFact("base")).toBe("trunk");

  const bytes = () => Buffer.concat([readFileSync(file), readFileSync(`${file}-wal`)]);
  const before = bytes();
  await expect(openDatabase(file)).rejects.toThrow(/newer HydraFlow/);
  expect(bytes().equals(before)).toBe(true);
});

it("leaves the database as it was when a migration fails", async () => {
  const file = join(scratchFolder(), "state.db");
  await createStore(await scratchDatabase(file)).getOrSetFact("base", "trunk");
  const failing = () => Promise.reject(new Error("failed"));
  await expect(openDatabase(file, [...MIGRATIONS, forget, failing])).rejects.toThrow("failed");
  expect(await createStore(await scratchDatabase(file)).getFact("base")).toBe("trunk");
});

it("says what to do about a damaged file or an unusable folder", async () => {
  const file = join(scratchFolder(), "state.db");
  writeFileSync(file, "not a database ".repeat(100));
  expect(await failureOf(openDatabase(file))).toMatch(/^lasting: .*damaged/);
  await expect(openDatabase(join(file, "state.db"))).rejects.toThrow(/HYDRAFLOW_HOME/);
  await expect(openDatabase(scratchFolder())).rejects.toThrow(UserError);
});

it("reports a full disk, keeps the journal, and goes on once there is room", async () => {
  const database = await scratchDatabase();
  const { journals } = createStore(database);
  const claim = await journals.claim({ repo: "shop", number: 1 });
  await journals.append(claim, [notice(1)], summaryOf());
  const large = notice(2, "x".repeat(100_000));
  await sql`pragma max_page_count = 1`.execute(database.read);
  expect(await failureOf(journals.append(claim, [large], summaryOf()))).toMatch(/^lasting: .*The disk is full/);
  expect(await journals.read(claim)).toEqual([notice(1)]);
  await sql`pragma max_page_count = 10000`.execute(database.read);
  await journals.append(claim, [large], summaryOf());
  expect(await journals.read(claim)).toHaveLength(2);
});

it("lets a write under way finish before it closes", async () => {
  const file = join(scratchFolder(), "state.db");
  const database = await openDatabase(file);
  const pause = { scope: "all", reason: "by hand", strikes: 1 };
  await Promise.all([createStore(database).pauses.set(pause), database.close()]);
  expect(await createStore(await scratchDatabase(file)).pauses.list()).toEqual([pause]);
});
