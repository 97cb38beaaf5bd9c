import { expect, test } from "vitest";
import { Watcher } from "../../src/pipeline/watcher.ts";

test("a pull request wakes its issue once for each change, however often the forge lists it", async () => {
  let listed = { number: 2, title: "", state: "open", labels: [], isPullRequest: true, version: "a", updatedAt: 1 };
  const wakes = [];
  const watcher = new Watcher({
    settings: { label_prefix: "hydraflow" },
    forge: { changes: async () => ({ issues: [{ ...listed }], cursor: "next" }) },
    store: {
      journals: {
        summariesOf: async () => new Map(),
        waitingFor: async () => [],
        summaries: async () => [{ number: 1, pullRequest: 2 }],
      },
      pauses: { list: async () => [] },
      records: { outages: new Map() },
    },
    wake: (number) => wakes.push(number),
  });
  await watcher.poll();
  await watcher.poll();
  expect(wakes).toEqual([1]);

  // A review changes the time and leaves the version.
  listed = { ...listed, updatedAt: 2 };
  await watcher.poll();
  await watcher.poll();
  expect(wakes).toEqual([1, 1]);
});
