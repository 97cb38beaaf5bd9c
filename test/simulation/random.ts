import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** The one source of chance in a simulation, so that a seed replays exactly. */
export function createRandom(seed: number) {
  const generator = xoroshiro128plus(seed);
  // Near seeds start out alike.
  generator.jump();
  const between = (low: number, high: number) => uniformInt(generator, low, high);
  return {
    between,
    chance: (probability: number) => probability > 0 && between(0, 999_999) < probability * 1e6,
    pick: <T>(items: readonly T[]) => items[between(0, items.length - 1)],
  };
}
