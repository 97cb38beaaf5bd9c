import { flaw, mendBase } from "./faults.ts";
import { push, say } from "./people.ts";
import type { World } from "./world.ts";

/** Trouble at random seldom meets a batch, so this is aimed at one: it comes within `ms` of a check or a merge. */
export function troubleTrain(world: World, ms: number) {
  const { random, time, chaos, store, forge, git, tally, trace } = world;
  if (!random.chance(chaos.trains)) return;
  time.after(random.between(0, ms), () => {
    const riders = [...store.summaries.values()].filter(({ approved }) => approved?.boarded);
    if (riders.length === 0 || chaos.trains === 0) return;
    const { number } = random.pick(riders);
    const kill = () => world.kill("under a train");
    const acts = {
      kill,
      killAgain: kill,
      pause() {
        say(world, number, "/pause");
        time.after(random.between(0, 60_000), () => chaos.trains > 0 && say(world, number, "/resume"));
      },
      abort: () => say(world, number, "/abort"),
      steer: () => say(world, number, `/steer guidance-${forge.nextId()}-end`),
      pushToBranch() {
        world.referee.reverts.touches(number);
        push(world, `hydraflow/issue-${number}`, "by-hand");
      },
      pushToBase: () => push(world, "main", "elsewhere"),
      breakBase() {
        git.setBranch("main", git.commit({ ...git.at(git.base).files, light: flaw("check", "base") }, [git.base]));
        time.after(random.between(1000, 90_000), () => mendBase(world));
      },
    };
    const [name, act] = random.pick(Object.entries(acts));
    trace(`#${number} under a train: ${name}`);
    tally["troubles aimed at a train"]++;
    act();
  });
}

/** Somebody may regret a merge, at once or later. */
export function regret(world: World, issue: number) {
  const { random, time, chaos } = world;
  if (!random.chance(chaos.regrets)) return;
  time.after(random.between(0, random.pick([2000, 60_000])), () => {
    if (chaos.regrets > 0) say(world, issue, "/revert It broke the shop.");
  });
}
