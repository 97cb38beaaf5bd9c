import { setTimeout as sleep } from "node:timers/promises";
import { median, withLocalForge } from "./local-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

const PARK = { verdict: "park", clarity_score: 1, needs_discovery: false, reason: "Unclear.", questions: ["Which?"] };
const REPLIES = 9;

function summarise(what: string, gaps: number[], atMost?: number): Measurement {
  return { what, value: Math.round(median(gaps)), atMost, details: [gaps.map(Math.round).join(", ")] };
}

function gapsBetweenAgents(files: number) {
  return withLocalForge({ files }, async (rig) => {
    await rig.pipeline(1);
    const runs = rig.agentRuns();
    return runs.slice(1).map(({ start }, index) => start - (runs[index]?.end ?? Number.NaN));
  });
}

export const handOver: Scenario = {
  name: "hand-over",
  about: "From one stage's agent ending to the next one's starting, for one issue on the local forge",
  run: async () => [
    summarise("ms, median", await gapsBetweenAgents(20), 400),
    summarise("ms, median, with 20,000 files", await gapsBetweenAgents(20_000)),
  ],
};

export const reply: Scenario = {
  name: "reply",
  about: "From a reply on the local forge to the agent starting",
  run: () =>
    withLocalForge({ agent: ["--print", `JSON.stringify(${JSON.stringify({ answer: PARK })})`] }, async (rig) => {
      await rig.file(1);
      const gaps: number[] = [];
      await rig.whileRunning(async ({ until }) => {
        for (let replies = 0; replies < REPLIES; replies++) {
          await until(() => rig.agentRuns().length > replies);
          await sleep(500);
          const commenting = rig.cli("issue", "comment", "1", "--body", `Reply ${replies}.`);
          // The command prints as soon as the comment is saved.
          const saved = new Promise<number>((resolve) => commenting.stdout.once("data", () => resolve(Date.now())));
          await commenting;
          await until(() => rig.agentRuns().length > replies + 1);
          gaps.push((rig.agentRuns()[replies + 1]?.start ?? Number.NaN) - (await saved));
        }
      });
      return [
        summarise("ms, median", gaps),
        { what: "ms, slowest", value: Math.round(Math.max(...gaps)), atMost: 500 },
      ];
    }),
};
