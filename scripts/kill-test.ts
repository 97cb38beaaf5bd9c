import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError, Option } from "commander";
import { killTest } from "../test/crashes/kill-test.ts";
import { startGitea } from "../test/support/gitea-server.ts";
import { GITEA, provide } from "../test/support/programs.ts";

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(text);
}

const command = new Command("npm run kill-test --")
  .description("Kill the built product at random moments, and check that nothing is lost or done twice.")
  .option("--kills <number>", "how many times to kill it", wholeNumber, 20)
  .option("--seed <number>", "decides the moments", wholeNumber, randomInt(1, 1_000_000))
  .addOption(new Option("--forge <kind>", "where the issues live").choices(["local", "gitea"]).default("local"))
  .parse();
const { kills, seed, forge } = command.opts<{ kills: number; seed: number; forge: string }>();

if (process.platform !== "linux") command.error("The kill test follows processes through /proc, so it needs Linux.");
const missing = forge === "gitea" && (await provide(GITEA));
if (missing) command.error(`Gitea is needed: ${missing}.`);

console.log(`Seed ${seed}, on the ${forge} forge.`);
const server = forge === "gitea" ? await startGitea() : undefined;
const onRound = (soFar: number): void => console.log(`${soFar} of ${kills} kills: sound.`);
const result = await killTest({ kills, seed, server, onRound }).finally(() => server?.stop());

const landed = Object.entries(result.landed).map(([place, count]) => `${place} ${count}`);
console.log(
  `${result.kills} kills, ${result.powerCuts} of them with every child process, over ${result.issues} issues.`,
);
console.log(`Kills with an issue in each stage: ${landed.join(", ")}.`);
console.log(`${result.batches} batches passed, and ${result.halfWayTips} tips that half a batch had left.`);
console.log(result.faults.length === 0 ? "No faults." : `Faults:\n${result.faults.join("\n")}`);
process.exitCode = result.faults.length === 0 ? 0 : 1;
