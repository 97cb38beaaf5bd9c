import { Command, InvalidArgumentError } from "commander";
import { startGitea } from "../support/gitea-server.ts";
import { startPostgres } from "../support/postgres.ts";
import { GITEA, POSTGRES, provide } from "../support/programs.ts";
import { FEWEST_ISSUES, fleetTest } from "./fleet-test.ts";

function parseCount(text: string) {
  if (/^\d{1,4}$/.test(text) && Number(text) >= FEWEST_ISSUES) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${FEWEST_ISSUES} to 9999.`);
}

const { issues } = new Command("npm run fleet-test --")
  .description("Kill, freeze and drain a fleet's workers, restart Postgres, and check that each issue merges once.")
  .option("--issues <number>", "how many issues to merge", parseCount, 50)
  .parse()
  .opts<{ issues: number }>();

const missing = (await provide(GITEA)) || (await provide(POSTGRES));
if (missing) {
  console.error(`Gitea and Postgres are needed: ${missing}.`);
  process.exit(1);
}

const startedAt = Date.now();
const say = (line: string) =>
  console.log(`${String(Math.round((Date.now() - startedAt) / 1000)).padStart(4)} s  ${line}`);
const postgres = await startPostgres();
const faults = await startGitea()
  .then((gitea) => fleetTest({ gitea, postgres }, issues, say).finally(gitea.stop))
  .finally(postgres.stop);
say(faults.length === 0 ? `${issues} issues merged once each. No faults.` : `Faults:\n${faults.join("\n")}`);
process.exitCode = faults.length === 0 ? 0 : 1;
