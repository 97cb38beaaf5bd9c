import { expect, test } from "vitest";
import { inboxView } from "../../src/cli/views/inbox.ts";
import { eventually } from "../support/eventually.ts";
import { withHeldTrain } from "../support/held-train.ts";
import { runCommand } from "../support/in-process/command.ts";
import { createWorld } from "../support/in-process/world.ts";

test("status and explain show who rides and what is checked, and no check once run has stopped", async () => {
  const { world, release } = await withHeldTrain();
  const text = (...args: string[]) => runCommand(args, { cwd: world.root, env: world.env });
  const trains = async () => JSON.parse(await text("status", "--json")).trains;
  expect([await trains(), (await world.explain()).train]).toEqual([[], null]);

  const running = world.start();
  const { line, checking } = await eventually(async () => {
    const { train } = await world.explain();
    expect([train?.line.length, train?.checking?.issues.length]).toEqual([3, 2]);
    return train;
  });
  const [first, second, third] = line;
  expect(await trains()).toEqual([{ repo: "local", base: "main", line, checking, turn: null }]);
  const status = await text("status");
  console.log(status, await text("explain", `${third}`));
  expect(status).toMatch(new RegExp(`^#${first} .* being checked with #${second} \\d+s$`, "m"));
  expect(status).toMatch(new RegExp(`^#${third} .* 3rd in line$`, "m"));
  expect(status).toContain(`Merge train into main: Checking #${first}, #${second} (`);
  expect(await text("explain", `${third}`)).toContain("Now: 3rd in line.");

  await running.stop();
  expect((await (await world.project()).store.records.trains.get("local:main"))?.checking).toEqual(checking);
  expect(await trains()).toMatchObject([{ line, checking: null }]);

  release();
  await world.run();
  expect(await trains()).toEqual([]);
  expect(JSON.parse(await text("report", "--json")).merging).toMatchObject({ checks: 2, wait_seconds: { count: 3 } });

  await world.comment("/revert It rounds \u001b[2J down.");
  await world.run();
  console.log(await text("status"), await text("explain", "1"), await text("inbox"));
  expect(await text("status")).toContain("(revert) Round the prices");
  expect(await text("explain", "1")).toMatch(/Being reverted\n.* asked to take out pull request \d+: It rounds/);
  await world.comment("/approve");
  await world.run();
  console.log(await text("status"), await text("explain", "1"), await text("inbox"), await text("report"));
  expect(await world.explain()).toMatchObject({ stage: "hitl", revert: { done: true } });
  expect(await text("inbox")).toContain("#1 Round the prices · waits for a decision after its revert");
  expect(JSON.parse(await text("report", "--json")).throughput).toMatchObject({ merged: 3, reverted: 1, open: 1 });
});

test("a red base's item offers to revert the merge before it, and no Resume if it holds up no issue", async () => {
  const world = await createWorld();
  await world.file("Round the prices");
  await world.run();
  const outage = { for: "base", scope: "base:local:main", repo: "local", detail: "The base is red." } as const;
  const suspects = [{ number: 1, title: "Round the prices" }];
  const { store } = await world.project();
  await store.records.outages.set(outage.scope, { ...outage, suspects, count: 1, since: 0, dueAt: 0 });

  expect(await world.inbox()).toMatchObject([
    { number: 0, actions: [], buttons: [], suspects: [{ ...suspects[0], request_id: expect.any(String) }] },
  ]);
  const shown = inboxView(await world.inbox(), "hydraflow", false, process.stdout);
  expect(shown.match(/hydraflow issue .*?\/\w+/g)).toEqual(["hydraflow issue comment 1 --body /revert"]);
});
