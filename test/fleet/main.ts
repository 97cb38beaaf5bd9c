import { Command, InvalidArgumentError } from "commander";
import { FEWEST_ISSUES, fleetTest } from "./fleet-test.ts";
import { withServers } from "./servers.ts";

function parseCount(text: string) {
  if (/^\d{1,4}$/.test(text) && Number(text) >= FEWEST_ISSUES) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${FEWEST_ISSUES} to 9999.`);
}

const { issues } = new Command("npm run fleet-test --")
  .description("Kill, freeze and drain a fleet's workers, restart Postgres, and check that each issue merges once.")
  .option("--issues <number>", "how many issues to merge", parseCount, 50)
  .parse()
  .opts<{ issues: number }>();

const startedAt = Date.now();
const say = (line: string) =>
  console.log(`${String(Math.round((Date.now() - startedAt) / 1000)).padStart(4)} s  ${line}`);
const faults = await withServers((servers) => fleetTest(servers, issues, say));
say(faults.length === 0 ? `${issues} issues merged once each. No faults.` : `Faults:\n${faults.join("\n")}`);
process.exitCode = faults.length === 0 ? 0 : 1;
