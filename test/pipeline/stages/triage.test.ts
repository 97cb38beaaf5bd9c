import { expect, test } from "vitest";
import { createWorld } from "../../support/in-process/world.ts";

test("an issue that lacks facts is parked, and the comment lists them", async () => {
  const world = await createWorld({ script: { triage: { verdict: "park", questions: ["Which browser?"] } } });
  await world.file();
  await world.run();

  expect(world.roles()).toEqual(["triage"]);
  expect(await world.lastComment()).toContain("- Which browser?");
  expect(await world.status()).toMatchObject({ labels: ["hydraflow-parked"], waiting: { for: "author" } });
});

test("a duplicate is closed with its evidence and no stage label, and is planned once reopened", async () => {
  const world = await createWorld({
    script: {
      triage: ({ issue }) =>
        issue.number === 1 ? { verdict: "park" } : { verdict: "close", duplicate_of: 1, reason: "Same request." },
    },
  });
  await world.file("Export the table");
  await world.file("Table export");
  await world.run();

  expect(world.prompt("triage", 2)).toContain("Export the table");
  expect(await world.show(2)).toMatchObject({ state: "closed", stage: null, labels: [] });
  expect(await world.lastComment(2)).toMatch(/duplicate of #1[\s\S]*Same request/);

  await world.reopen(2);
  await world.edit({ addLabels: ["hydraflow-find"] }, 2);
  await world.run();
  expect(world.roles(2)).toEqual(["triage", "triage", "plan", "implement", "review"]);
  expect(await world.stage(2)).toBe("merged");
});

test("reopening alone brings a closed issue back, at plan", async () => {
  const world = await createWorld({ script: { triage: { verdict: "close" } } });
  await world.file();
  await world.run();
  await world.reopen();
  await world.run();

  expect(world.roles()).toEqual(["triage", "plan", "implement", "review"]);
});

test("an issue is not closed as a duplicate of a newer one", async () => {
  const world = await createWorld({ script: { triage: { verdict: "close", duplicate_of: 2 } } });
  await world.file();
  await world.run();

  expect(await world.stage()).toBe("merged");
});

test("issues labelled P0, P1 and P2 go first, in that order", async () => {
  const world = await createWorld({ script: { triage: { verdict: "park" } }, settings: { max_concurrent_runs: 1 } });
  for (const labels of [[], [], ["P2"], [], [], [], ["p0"], ["P1"]]) await world.file("Change it", { labels });
  await world.run();

  const order = world.calls.map((call) => call.issue.number);
  expect([order.slice(0, 3), order.length]).toEqual([[7, 8, 3], 8]);
});
