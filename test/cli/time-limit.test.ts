import { expect, onTestFinished, test, vi } from "vitest";
import { parseMinutes, startTimeLimit } from "../../src/cli/time-limit.ts";
import type { Call } from "../support/scripted-agent.ts";
import { createWorld } from "../support/world.ts";

test("--max-minutes stops a run under way and exits 0, and the next goes on from its edits", async () => {
  const implement = [
    async ({ write, ended }: Call) => {
      write("a.txt", "half");
      await ended;
    },
    ({ read, write }: Call) => write("a.txt", `${read("a.txt")} and half`),
  ];
  const world = await createWorld({ script: { implement } });
  await world.file("Add a file", { labels: ["hydraflow-plan"] });
  // A busy machine needs longer to reach the implementer.
  for (let minutes = 0.08; world.callsOf("implement").length === 0; minutes *= 2) {
    const result = await world.cli("run", "--no-dashboard", "--max-minutes", String(minutes));
    expect(result).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("Stopped for --max-minutes") });
  }
  await world.run("--max-minutes", "60");

  expect(world.read("a.txt")).toBe("half and half");
  expect(world.roles().slice(-4)).toEqual(["plan", "implement", "implement", "review"]);
});

test.each([
  [100, 79.2, 99],
  [1, 0.6, 0.75],
])("of %d minutes, steps begin for %d and are stopped at %d", async (minutes, lastStart, stop) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const limit = startTimeLimit(minutes);
  const at = async (ms: number) => {
    await vi.advanceTimersByTimeAsync(ms - performance.now());
    return [limit.isUp(), limit.stop.aborted];
  };
  expect(await at(lastStart * 60_000 - 10)).toEqual([false, false]);
  expect(await at(stop * 60_000 - 10)).toEqual([true, false]);
  expect(await at(stop * 60_000 + 10)).toEqual([true, true]);
});

test.each(["0", "-5", "5m", "1e9", "99999", ""])("%j is no time limit", (text) => {
  expect(() => parseMinutes(text)).toThrow("Give a number of minutes");
});
