import { median, rounded, SLOW_CHECK, withLocalForge } from "./local-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

/** The loop and the pipeline take turns, so that a machine that slows down slows both. */
async function compare(
  issues: number,
  rounds: number,
  options: { files?: number; check?: string } = {},
): Promise<Measurement> {
  const ratios = [];
  const details = [];
  for (let round = 0; round < rounds; round++) {
    const loop = await withLocalForge(options, (rig) => rig.baseline(issues));
    const ours = await withLocalForge(options, (rig) => rig.pipeline(issues));
    ratios.push(ours / loop);
    details.push(`${Math.round(ours)} ms an issue, and ${Math.round(loop)} ms in the loop`);
  }
  return { what: `times the shell loop, at ${issues} issues`, value: rounded(median(ratios)), details };
}

export const throughput: Scenario = {
  name: "throughput",
  about: "20 issues from label to merge on the local forge, against a serial shell loop with the same instant agent",
  run: async () => [{ ...(await compare(20, 5)), atMost: 1.5 }],
};

export const backlog: Scenario = {
  name: "backlog",
  about: "The same with 200 issues, all filed at once",
  async run() {
    const [few, many] = [await compare(20, 3), await compare(200, 1)];
    return [few, many, { what: "times the ratio at 20", value: rounded(many.value / few.value), atMost: 1 }];
  },
};

export const largeRepository: Scenario = {
  name: "large-repository",
  about: "The same with 5 issues in a repository of 20,000 files, which the loop checks out once for each",
  run: async () => [{ ...(await compare(5, 3, { files: 20_000 })), atMost: 2.6 }],
};

export const slowCheck: Scenario = {
  name: "slow-check",
  about: "20 issues against the loop, both with a check that sleeps 3 s",
  run: async () => [{ ...(await compare(20, 1, { check: SLOW_CHECK })), atMost: 0.3 }],
};
