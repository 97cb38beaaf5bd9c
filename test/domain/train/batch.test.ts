import fc from "fast-check";
import { expect, test } from "vitest";
import { formBatch, nextMove } from "../../../src/domain/train/batch.ts";

interface Trouble {
  changes: number;
  size: number;
  /** A change that is paired with itself fails alone. */
  clashes: [number, number][];
  conflicts: [number, number][];
  /** Which of the train's checks fail by chance, and after which moves the second in line leaves. */
  flakes: number[];
  leaves: number[];
  reruns: number;
}

const within = (pairs: [number, number][], tree: number[]) => pairs.some((pair) => pair.every((n) => tree.includes(n)));

/** Runs a train until nobody is in line. A tree is the list of the changes in it. */
async function ride({ changes, size, clashes, conflicts, flakes, leaves, reruns }: Trouble) {
  let line = Array.from({ length: changes }, (_, n) => n);
  let tip: number[] = [];
  const [sentBack, left, tips]: [number[], number[], number[][]] = [[], [], []];
  const results = new Map<string, boolean[]>();
  const resultsOf = (tree: number[]) => results.get(String(tree)) ?? [];
  let checks = 0;
  const check = (tree: number[], mayFlake: boolean) => {
    const passed = !(flakes.includes(checks++) && mayFlake) && !within(clashes, tree);
    results.set(String(tree), [...resultsOf(tree), passed]);
    return passed;
  };
  const fits = (change: number, tree: number[]) =>
    !conflicts.some(([one, other]) => one === change && tree.includes(other));

  for (let moves = 0; line.length > 0; moves++) {
    if (moves > 20 * changes) throw new Error("The train gets nowhere.");
    if (leaves.includes(moves)) left.push(...line.splice(1, 1));
    const stack = await formBatch<number, number[]>(line.slice(0, size), (change, top = tip) =>
      fits(change, top) ? [...top, change] : undefined,
    );
    const batch = stack.at(-1)?.slice(tip.length) ?? [];
    line = [...batch, ...line.filter((change) => !batch.includes(change))];
    const move = nextMove(stack.map(resultsOf), reruns);
    if (move.kind === "check") check(stack[move.count - 1], true);
    else if (move.kind === "land") tips.push(stack[move.count - 1]);
    else if (fits(line[0], tip) && check([...tip, line[0]], false)) tips.push([...tip, line[0]]);
    else sentBack.push(...line.splice(0, 1));
    tip = tips.at(-1) ?? tip;
    line = line.filter((change) => !tip.includes(change));
  }
  return { tip, sentBack, left, checks, unchecked: tips.filter((tree) => !resultsOf(tree).includes(true)) };
}

const CALM = { size: 8, clashes: [], conflicts: [], flakes: [], leaves: [], reruns: 1 };

test("whatever fails alone or in pairs, every sound change lands once, and each tip has passed", async () => {
  const pairs = fc.array(fc.tuple(fc.nat(23), fc.nat(23)), { maxLength: 6 });
  const alone = fc.array(fc.nat(23), { maxLength: 3 });
  const moments = fc.array(fc.nat(15), { maxLength: 4 });
  const troubles = fc.record({
    changes: fc.integer({ min: 1, max: 24 }),
    size: fc.constantFrom(1, 2, 3, 8, 64),
    clashes: fc.tuple(pairs, alone).map(([two, one]) => [...two, ...one.map((n): [number, number] => [n, n])]),
    ...{ conflicts: pairs, flakes: moments, leaves: moments, reruns: fc.nat(2) },
  });
  const property = fc.asyncProperty(troubles, async (trouble) => {
    const { tip, sentBack, left, unchecked } = await ride(trouble);
    expect([...tip, ...sentBack, ...left].sort((one, other) => one - other)).toEqual([
      ...Array(trouble.changes).keys(),
    ]);
    expect([unchecked, within(trouble.clashes, tip)]).toEqual([[], false]);
    for (const change of sentBack)
      expect(within([...trouble.clashes, ...trouble.conflicts], [...tip, change])).toBe(true);
  });
  await fc.assert(property, { seed: 19, numRuns: 1000 });
});

test("20 sound changes take three checks, and a flake one more", async () => {
  expect((await ride({ ...CALM, changes: 20 })).checks).toBe(3);
  expect((await ride({ ...CALM, changes: 20, flakes: [0] })).checks).toBe(4);
});

test("wherever two of 16 clash, the later is found in few checks", async () => {
  for (let later = 1; later < 16; later++) {
    const { sentBack, checks } = await ride({ ...CALM, changes: 16, clashes: [[0, later]] });
    expect(sentBack).toEqual([later]);
    expect(checks).toBeLessThanOrEqual(9);
  }
});

test("one that does not fit steps out, and nobody overtakes the first in line", async () => {
  const without = (misfit: number) => formBatch([1, 2, 3], (change) => (change === misfit ? undefined : change));
  expect([await without(2), await without(1)]).toEqual([[1, 3], []]);
});
