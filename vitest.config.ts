import { defineConfig } from "vitest/config";
import { SlowFirst } from "./test/support/sequencer.ts";

const GITHUB = ["test/{pipeline,forge,support}/**/github*.test.ts", "test/{forge,support}/github/*.test.ts"];
const CORE = ["test/{pipeline,git,workspace,forge/local}/**/*.test.ts"];

/** More workers than the two cores of CI, since many of these tests wait for a lease, a poll or a server. */
const WAITING = { maxWorkers: 5, sequence: { groupOrder: 2 } };
/** These keep a core busy, and each further worker would only have to warm up. */
const BUSY = { maxWorkers: 2, sequence: { groupOrder: 1 } };

const project = (name: string, pace: typeof BUSY, include: string[], exclude: string[] = []) => ({
  test: {
    ...{ name, ...pace, include, exclude: ["**/node_modules", ...exclude] },
    // A worker loads its modules once for all its files, so a test must undo what it changes.
    isolate: false,
    // Most code here runs too briefly to repay the optimiser, and a small heap makes starting a child process cheaper.
    execArgv: ["--no-opt", "--single-threaded-gc", "--max-semi-space-size=4"],
    unstubEnvs: true,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    sequence: { sequencer: SlowFirst },
    // Each has workers of its own. The core's start git thousands of times, which costs more the more they have loaded.
    projects: [
      project("edges", WAITING, ["test/**/*.test.ts"], [...GITHUB, ...CORE]),
      project("github", BUSY, GITHUB),
      project("core", BUSY, CORE, GITHUB),
    ],
  },
});
