import { expect, test } from "vitest";
import { inboxView } from "../../src/cli/views/inbox.ts";
import { eventually } from "../support/eventually.ts";
import { noteRedTip, withHeldTrain } from "../support/held-train.ts";
import { runCommand } from "../support/in-process/command.ts";
import { createWorld } from "../support/in-process/world.ts";

test("status and explain show who rides and what is checked, and no check once run has stopped", async () => {
  const { world, release } = await withHeldTrain();
  const { name: repo, store, root } = await world.project();
  const text = (...args: string[]) => runCommand(args, { cwd: root, env: world.env });
  const trains = async () => JSON.parse(await text("status", "--json")).trains;
  expect([await trains(), (await world.explain()).train]).toEqual([[], null]);

  const running = world.start();
  const { line, checking } = await eventually(async () => {
    const { train } = await world.explain();
    expect([train?.line.length, train?.checking?.issues.length]).toEqual([3, 2]);
    return train;
  });
  const [first, second, third] = line;
  expect(await trains()).toEqual([{ repo, base: "main", line, checking, turn: null }]);
  const status = await text("status");
  expect(status).toMatch(new RegExp(`^#${first} .* being checked with #${second} \\d`, "m"));
  expect(status).toMatch(new RegExp(`^#${third} .* 3rd in line$`, "m"));
  expect(status).toContain(`Merge train into main: Checking #${first}, #${second} (`);
  expect(await text("explain", `${third}`)).toContain("Now: 3rd in line.");

  await running.stop();
  expect((await store.records.trains.get(`${repo}:main`))?.checking).toEqual(checking);
  expect(await trains()).toMatchObject([{ line, checking: null }]);

  release();
  await world.run();
  expect(await trains()).toEqual([]);
  expect(JSON.parse(await text("report", "--json")).merging).toMatchObject({ checks: 2, wait_seconds: { count: 3 } });

  await world.comment("/revert It rounds \u001b[2J down.");
  await world.run();
  expect(await text("status")).toContain("(revert) Round the prices");
  expect(await text("explain", "1")).toMatch(/Being reverted\n.* asked to take out pull request \d+: It rounds/);
  expect(await text("inbox")).toMatch(/\(revert\) Round the prices.*Revert "Add the file"/s);
  await world.comment("/approve");
  await world.run();
  expect(await world.explain()).toMatchObject({ stage: "hitl", revert: { done: true } });
  expect(await text("inbox")).toContain("#1 Round the prices · waits for a decision after its revert");
  expect(JSON.parse(await text("report", "--json")).throughput).toMatchObject({ merged: 3, reverted: 1, open: 1 });
});

test("a red base's item offers to revert the merge before it, and no Resume if it holds up no issue", async () => {
  const world = await createWorld();
  await world.file("Round the prices");
  await world.run();
  const suspects = [{ number: 1, title: "Round the prices" }];
  await noteRedTip(await world.project(), suspects);

  expect(await world.inbox()).toMatchObject([
    { number: 0, actions: [], buttons: [], suspects: [{ ...suspects[0], request_id: expect.any(String) }] },
  ]);
  const shown = inboxView(await world.inbox(), "hydraflow", false, process.stdout);
  expect(shown.match(/hydraflow issue .*?\/\w+/g)).toEqual(["hydraflow issue comment 1 --body /revert"]);
});
