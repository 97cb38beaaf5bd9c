// `npm run simulate -- [--seeds N] [--from SEED] [--step N]` runs many seeds, and `-- --replay SEED` prints all that happens in one.
import { parseArgs } from "node:util";
import { simulate } from "./simulate.ts";

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "1000" },
    from: { type: "string", default: "1" },
    step: { type: "string", default: "1" },
    replay: { type: "string" },
    bail: { type: "boolean" },
  },
});
const [first, count] = values.replay ? [Number(values.replay), 1] : [Number(values.from), Number(values.seeds)];
const step = Number(values.step);
if (![first, count, step].every(Number.isInteger) || count < 1 || step < 1) {
  console.error("Seeds, and how many to run, are whole numbers.");
  process.exit(2);
}

const totals = { passed: 0, failed: 0, merged: 0 };
const seen = new Map<string, number>();
for (let seed = first; seed < first + count * step && !(values.bail && totals.failed > 0); seed += step) {
  const { violations, merged, tally } = await simulate(seed, values.replay ? console.log : undefined);
  totals.merged += merged;
  for (const [what, times] of Object.entries(tally)) seen.set(what, (seen.get(what) ?? 0) + times);
  totals[violations.length > 0 ? "failed" : "passed"]++;
  if (violations.length > 0) console.log(`${violations.join("; ")}. Replay: npm run simulate -- --replay ${seed}`);
}
console.log(`${totals.passed} seeds passed and ${totals.failed} failed, with ${totals.merged} merges.`);
console.log(`It saw ${[...seen].map(([what, times]) => `${times} ${what}`).join(", ")}.`);
process.exitCode = totals.failed > 0 ? 1 : 0;
