import { openProject } from "../test/support/project.ts";
import { seed } from "../test/support/seed.ts";
import { type LocalRig, median, rounded, timed, withLocalForge } from "./local-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

const ROUNDS = 5;

async function compare(empty: LocalRig, full: LocalRig, ...command: string[]): Promise<Measurement> {
  const [without, within]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    without.push(await timed(() => empty.cli(...command)));
    within.push(await timed(() => full.cli(...command)));
  }
  return {
    what: `\`${command.join(" ")}\`, times its time with none`,
    value: rounded(median(within) / median(without)),
    atMost: 3,
    details: [`${Math.round(median(within))} ms, and ${Math.round(median(without))} ms with none`],
  };
}

export const history: Scenario = {
  name: "history",
  about: "Commands with 10,000 issues on record, of which 50 wait for people",
  run: () =>
    withLocalForge({}, (empty) =>
      withLocalForge({}, async (full) => {
        const project = await openProject({ cwd: full.root, env: full.env, log: console });
        await project.close();
        await seed(project, { issues: 10_000, waiting: 50, queued: 0 });
        return [await compare(empty, full, "status"), await compare(empty, full, "run", "--until-idle")];
      }),
    ),
};
