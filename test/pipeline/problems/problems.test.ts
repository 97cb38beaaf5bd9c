import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LastingError, UserError } from "../../../src/domain/errors.ts";
import { fold, preview } from "../../../src/domain/journal/fold.ts";
import { decide } from "../../../src/domain/rules/decide.ts";
import { DAY_MS } from "../../../src/domain/rules/spending.ts";
import { isActive } from "../../../src/pipeline/pauses.ts";
import { SERVER_DOWN_STATUS, SIGNED_OUT_STATUS } from "../../support/in-process/agent.ts";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";
import { startNotifications } from "../../support/notifications.ts";
import { Raw } from "../../support/scripted-agent.ts";

const signedOut = () => new Raw("", SIGNED_OUT_STATUS);
const stages = async (world) => (await world.statuses()).map(({ stage }) => stage);

/** A world in which this call of the forge throws `fault.error`, while that is set and has tries left. */
async function withFailing(call: "closeIssue" | "addLabels" | "changes" | "readIssue", settings = {}) {
  const { notify_url, texts } = await startNotifications();
  const fault: { error?: Error; triesLeft: number } = { triesLeft: Infinity };
  const world = await createWorld({
    settings: { notify_url, ...settings },
    forge: (forge) => ({
      [call]: (...args) => (fault.error && fault.triesLeft-- > 0 ? Promise.reject(fault.error) : forge[call](...args)),
    }),
  });
  return { world, fault, texts };
}

test.each([
  {
    obstacle: "a branch named hydraflow",
    block: (world) => world.git("branch", "hydraflow"),
    clear: (world) => world.git("branch", "-m", "hydraflow", "mine"),
    says: /git -C \S+ branch -m hydraflow hydraflow-old/,
  },
  {
    obstacle: "a server that refuses every push",
    block: (world) => world.git("config", "receive.hideRefs", "refs/heads/hydraflow"),
    clear: (world) => world.git("config", "--unset", "receive.hideRefs"),
    says: /refuses the push.*hidden ref/,
  },
])("$obstacle is one item in the inbox and one notice, and clears by itself", async ({ block, clear, says }) => {
  const { notify_url, texts } = await startNotifications();
  const world = await createGitWorld({ settings: { notify_url } });
  block(world);
  for (const title of ["First", "Second"]) await world.file(title);
  await world.run();
  await world.run();
  expect(await world.inbox()).toMatchObject([
    { for: "error", number: 1, title: "First", holds_up: 2, detail: expect.stringMatching(says) },
  ]);

  const running = world.start();
  await world.wait(10_000);
  clear(world);
  await world.until(async () => expect(await stages(world)).toEqual(["merged", "merged"]));
  await running.stop();
  expect([await world.inbox(), texts, world.calls.length]).toEqual([[], [expect.stringMatching(says)], 8]);
});

test("an error that may pass troubles nobody until it has failed five times, and is announced again if it comes back", async () => {
  const { world, fault, texts } = await withFailing("closeIssue");
  Object.assign(fault, { error: new UserError("The forge answered 502."), triesLeft: 4 });
  await world.file();
  await world.run();
  expect([(await world.show()).state, texts]).toEqual(["closed", []]);

  fault.triesLeft = Infinity;
  await world.file();
  const running = world.start();
  await world.until(() => expect(texts).toHaveLength(1));
  expect(await world.inbox()).toMatchObject([{ for: "error", number: 2, detail: "The forge answered 502." }]);
  fault.error = undefined;
  await world.until(async () => expect(await world.inbox()).toEqual([]));

  await world.wait(5000);
  fault.error = new LastingError("Give the token the permission.");
  await world.file();
  await world.until(() => expect(texts).toHaveLength(2));
  await running.stop();
  expect(texts[1]).toMatch(/Give the token the permission.\nIt holds up #3/);
});

test("a bug of ours is logged with its stack, and reaches the inbox", async () => {
  const { world, fault } = await withFailing("addLabels");
  await world.file();
  fault.error = new TypeError("x is not a function");
  const { stderr } = await world.run();

  expect(stderr).toMatch(/TypeError: x is not a function\n +at /);
  expect(await world.inbox()).toMatchObject([
    { for: "error", detail: expect.stringMatching(/bug.*x is not a function/) },
  ]);
});

test("a repository that cannot be read is an item of its own, with no issue, until it can be", async () => {
  const { world, fault, texts } = await withFailing("changes");
  await world.file();
  const running = world.start();
  await world.until(async () => expect(await world.stage()).toBe("merged"));
  fault.error = new LastingError("Renew the token.");
  await world.until(() => expect(texts).toHaveLength(1));
  expect(await world.inbox()).toMatchObject([
    { for: "forge", number: 0, title: "The forge is holding up work", detail: "Renew the token." },
  ]);

  fault.error = undefined;
  await world.until(async () => expect(await world.inbox()).toEqual([]));
  await running.stop();
  expect(texts).toHaveLength(1);
});

test("an issue that cannot be read even once is not lost in silence", async () => {
  const { world, fault } = await withFailing("readIssue");
  await world.file();
  fault.error = new LastingError("Give the token the permission.");
  await world.run();
  expect(await world.inbox()).toMatchObject([{ for: "error", detail: "Give the token the permission." }]);

  fault.error = undefined;
  await world.run();
  expect([await world.stage(), await world.inbox()]).toEqual(["merged", []]);
});

test("a login that expires is one notice with the step that ends it, over many issues and restarts", async () => {
  const { notify_url, texts } = await startNotifications();
  const world = await createWorld({ settings: { notify_url }, script: { plan: [signedOut, ({ ended }) => ended] } });
  for (let count = 0; count < 3; count++) await world.file();
  const running = world.start();
  await world.until(() => expect(texts).toHaveLength(1));
  await running.stop();
  world.script.plan = signedOut;
  await world.run();
  expect(await world.inbox()).toMatchObject([
    { for: "provider", number: 1, holds_up: 3, detail: expect.stringContaining("Log in again.") },
  ]);

  delete world.script.plan;
  await world.run();
  expect([await stages(world), await world.inbox()]).toEqual([Array(3).fill("merged"), []]);
  expect(texts).toEqual([expect.stringContaining("Log in again.")]);
});

test.each([
  { refusals: 3, notices: 0 },
  { refusals: 5, notices: 1 },
])("a provider that is down is announced only at its fifth try: $refusals tries", async ({ refusals, notices }) => {
  const { notify_url, texts } = await startNotifications();
  const triage = ({ nth }) => (nth < refusals ? new Raw("", 75) : {});
  const world = await createWorld({ settings: { notify_url }, script: { triage } });
  await world.file();
  await world.run();
  await world.run();

  expect([await world.stage(), texts.length, await world.inbox()]).toEqual(["merged", notices, []]);
});

test("a spent budget is one notice with the step that ends it, and clears at midnight", async () => {
  const { notify_url, texts } = await startNotifications(1);
  const world = await createWorld({ settings: { notify_url, max_daily_cost_usd: 0.5, max_concurrent_runs: 1 } });
  for (let count = 0; count < 2; count++) await world.file();
  await world.run();
  expect(await world.inbox()).toMatchObject([
    { for: "budget", detail: expect.stringMatching(/midnight UTC.*raise max_daily_cost_usd/) },
  ]);

  // The first message was refused.
  for (const ms of [5000, 5000, DAY_MS]) {
    world.clock.advance(ms);
    await world.run();
  }
  expect([await stages(world), texts.length, await world.inbox()]).toEqual([["merged", "merged"], 2, []]);
});

test("a set-up that fails on the base is one item and one notice, for all its issues", async () => {
  const { notify_url, texts } = await startNotifications();
  const world = await createGitWorld();
  const outage = join(world.folder, "outage");
  writeFileSync(outage, "");
  world.configure({ notify_url, setup_command: `test ! -e ${outage}` });
  for (let count = 0; count < 3; count++) await world.file();
  await world.run();
  expect(await world.inbox()).toMatchObject([{ for: "setup", number: 1, holds_up: 3 }]);

  rmSync(outage);
  await world.run();
  expect([await stages(world), texts.length]).toEqual([Array(3).fill("merged"), 1]);
});

test("money spent while the clock was a year ahead does not block today", async () => {
  const world = await createWorld({ settings: { max_daily_cost_usd: 0.4 } });
  world.clock.advance(365 * DAY_MS);
  for (let count = 0; count < 2; count++) await world.file();
  await world.run();
  expect(await world.inbox()).toMatchObject([{ for: "budget" }]);

  world.clock.turnBack(365 * DAY_MS);
  await world.run();
  expect([await stages(world), await world.inbox()]).toEqual([["merged", "merged"], []]);
});

test("a retry or a pause that was set while the clock was a year ahead does not last a year", () => {
  const now = Date.UTC(2030, 0, 1);
  const waiting = (until: number) =>
    preview(fold([]), [
      { type: "moved", to: "triage", reason: "Labelled." },
      { type: "waiting", wait: { for: "retry", detail: "It failed.", until } },
    ]);
  const ends = [now + 60_000, now + 365 * DAY_MS];

  expect(ends.map((until) => decide(waiting(until), now).kind)).toEqual(["retry", "queue"]);
  expect(ends.map((until) => isActive({ scope: "provider:claude", reason: "", strikes: 1, until }, now))).toEqual([
    true,
    false,
  ]);
});

test("a budget that is raised and spent again is announced again, though a backlog has waited all along", async () => {
  const { notify_url, texts } = await startNotifications();
  const world = await createWorld({ settings: { notify_url, max_daily_cost_usd: 0.1, max_concurrent_runs: 1 } });
  for (let count = 0; count < 4; count++) await world.file();
  await world.run();
  world.configure({ max_daily_cost_usd: 0.2 });
  await world.run();

  expect(texts).toEqual([expect.stringContaining("$0.10 is spent"), expect.stringContaining("$0.20 is spent")]);
});

test("a token that expires is announced even while an older error holds up the same repository", async () => {
  const { notify_url, texts } = await startNotifications();
  let expired = false;
  const world = await createWorld({
    settings: { notify_url },
    forge: ({ changes }) => ({
      closeIssue: () => Promise.reject(new LastingError("Allow closing.")),
      changes: (cursor) => (expired ? Promise.reject(new LastingError("Renew the token.")) : changes(cursor)),
    }),
  });
  await world.file();
  const running = world.start();
  await world.until(() => expect(texts).toHaveLength(1));
  await world.wait(1000);
  world.clock.advance(3_600_000);
  expired = true;

  await world.until(() =>
    expect(texts).toEqual([expect.stringContaining("Allow closing."), expect.stringContaining("Renew the token.")]),
  );
  await running.stop();
});

test("an MCP server that fails holds only its roles, is told of once, and is tried at once when `run` starts", async () => {
  const { notify_url, texts } = await startNotifications();
  const mcp_servers = { wiki: { command: ["wiki-mcp"] }, db: { command: ["db-mcp"], roles: ["implement"] } };
  const implement = () => new Raw("db", SERVER_DOWN_STATUS);
  const world = await createWorld({ settings: { mcp_servers, notify_url }, script: { implement } });
  await world.file();
  await world.run();
  await world.file("Another");
  const running = world.start();
  await world.until(() => expect(world.callsOf("plan", 2)).toHaveLength(1));
  await world.wait(120_000);
  await running.stop();

  const detail = "The MCP server db is unavailable: Install it.";
  const scope = expect.stringMatching(/^mcp:.+:db$/);
  expect(await world.inbox()).toMatchObject([{ for: "provider", scope, detail, holds_up: 2 }]);
  expect((await world.status()).waiting).toMatchObject({ for: "provider", detail });

  delete world.script.implement;
  await world.run();
  expect(await stages(world)).toEqual(["merged", "merged"]);
  expect([await world.inbox(), texts]).toEqual([[], [expect.stringContaining(detail)]]);
});
