import { expect, test } from "vitest";
import { runSeeds } from "./run-seeds.ts";
import { simulate } from "./simulate.ts";

test("the engine keeps its promises through a fixed set of seeds", async () => {
  const { stdout, exitCode } = await runSeeds(["--seeds", "25"]);
  expect(stdout).toMatch(/^25 seeds passed and 0 failed, with \d\d+ merges\.\nIt saw /);
  expect(stdout).not.toMatch(/(saw|,) 0 /);
  expect(exitCode).toBe(0);
});

test("a seed replays exactly", async () => {
  const traces: string[][] = [[], []];
  for (const trace of traces) await simulate(1, (line) => trace.push(line));
  expect(traces[0].length).toBeGreaterThan(20);
  expect(traces[1]).toEqual(traces[0]);
});
