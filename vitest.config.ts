import { defineConfig } from "vitest/config";
import { SlowFirst } from "./test/support/sequencer.ts";

const GITHUB = ["test/{pipeline,forge,support}/**/github*.test.ts", "test/{forge,support}/github/*.test.ts"];
const CORE = ["test/{pipeline,git,workspace,forge/local}/**/*.test.ts"];
/** `npm run test:long`. With these, CI would not fit in twelve minutes on two cores. */
const LONG = [
  "test/journeys/{gitea-backlog,gitea-faults,gitea-train,postgres-actions}.test.ts",
  "test/{agents/acp-gemini,crashes/gitea,fleet/fleet,simulation/safeguards}.test.ts",
];

/** More workers than the two cores of CI, since many of these tests wait for a lease, a poll or a server. */
const WAITING = { maxWorkers: 5, sequence: { groupOrder: 2 } };
/** These keep a core busy, and each further worker would only have to warm up. */
const BUSY = { maxWorkers: 2, sequence: { groupOrder: 1 } };

const EVERY_WORKER = ["--single-threaded-gc", "--no-flush-bytecode"];
/** Flags for Node. Most code here runs too briefly to repay the optimiser, and a small heap makes a child cheaper to start. */
const STARTS_PROGRAMS = { execArgv: [...EVERY_WORKER, "--no-opt", "--min-semi-space-size=16"] };
/** Thousands of requests run the same code, make much garbage and start few programs. */
const SENDS_REQUESTS = {
  execArgv: [
    ...EVERY_WORKER,
    "--no-turbo-inlining",
    "--min-semi-space-size=32",
    "--max-semi-space-size=32",
    "--initial-old-space-size=400",
  ],
};

const project = (name: string, workers: object, include: string[], exclude: string[] = []) => ({
  test: {
    ...{ name, ...workers, include, exclude: ["**/node_modules", ...exclude] },
    // A worker loads its modules once for all its files, so a test must undo what it changes.
    isolate: false,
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
      project("edges", { ...WAITING, ...STARTS_PROGRAMS }, ["test/**/*.test.ts"], [...GITHUB, ...CORE, ...LONG]),
      project("long", { ...WAITING, ...STARTS_PROGRAMS }, LONG),
      project("github", { ...BUSY, ...SENDS_REQUESTS }, GITHUB),
      project("core", { ...BUSY, ...STARTS_PROGRAMS }, CORE, GITHUB),
    ],
  },
});
