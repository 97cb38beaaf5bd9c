import { breakSomething, mendAll } from "./faults.ts";
import { meddle, organise } from "./people.ts";
import { startProcess } from "./process.ts";
import { createRandom } from "./random.ts";
import { World } from "./world.ts";

const MINUTE = 60_000;
const STORM_MS = 5 * MINUTE;
const MINUTES_TO_SETTLE = 90;

/**
 * Runs one seed: five minutes of trouble, or ten if it is crowded, then calm until all has settled, and again once a person has mended
 * what only a person can. Returns the promises that were broken.
 */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world: World = new World(seed, (line) => print?.(`${((world.time.now() - start) / 1000).toFixed(3)} ${line}`));
  const { time, random, forge, referee, remote, sharedAccount, crowded, settings } = world;
  const start = time.now();
  print?.(JSON.stringify({ remote, sharedAccount, crowded, merge_batch: settings.merge_batch, ...world.chaos }));

  const labels = [crowded ? "hydraflow-ready" : "hydraflow-find"];
  const file = () => forge.file("maintainer", { title: "Change it", body: "", labels });
  file();
  for (let count = crowded ? random.between(3, 7) : random.between(0, 2); count > 0; count--)
    time.after(crowded ? 0 : random.between(0, MINUTE), file);
  for (let count = random.pick(crowded ? [0, 0, 4, 10] : [0, 4, 10, 25]); count > 0; count--)
    time.after(random.between(0, STORM_MS), () => meddle(world));
  for (let count = random.pick(crowded ? [0, 0, 1] : [0, 1, 3]); count > 0; count--)
    time.after(random.between(0, STORM_MS / 2), () => breakSomething(world, STORM_MS / 2));
  if (remote) {
    if (random.chance(0.4)) time.after(random.between(0, MINUTE), () => world.colleagues.propose());
    for (let count = random.pick([0, 8, 20]); count > 0; count--)
      time.after(random.between(0, STORM_MS), () => world.colleagues.act());
  }
  const planning = createRandom(-seed);
  for (let count = seed % 3 === 0 ? 4 : 0; count > 0; count--)
    time.after(planning.between(0, STORM_MS / 2), () => organise(world, planning));
  startProcess(world);

  const broken = () => {
    referee.inspect();
    return referee.violations.length > 0;
  };
  await time.run(crowded ? 2 * STORM_MS : STORM_MS, broken);
  world.calm();
  const settle = async () => {
    // Settled twice in a row, since an issue that is about to be woken can look settled once.
    for (let minute = 0, quiet = 0; minute < MINUTES_TO_SETTLE && quiet < 2 && !broken(); minute++) {
      await time.run(MINUTE, broken);
      quiet = (await referee.unsettled()).length === 0 ? quiet + 1 : 0;
    }
    return broken() ? referee.violations : referee.unsettled();
  };
  let violations = await settle();
  if (violations.length === 0) {
    mendAll(world);
    violations = await settle();
  }
  return { violations, tally: world.tally, merged: forge.pulls.filter(({ state }) => state === "merged").length };
}
