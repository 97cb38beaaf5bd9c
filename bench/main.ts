// `npm run bench [-- NAME…]` runs the scenarios named, or all, and exits 1 if a target is missed.
import { messageOf } from "../src/domain/errors.ts";
import { agentOutput } from "./agent-output.ts";
import { board } from "./board.ts";
import { clearIssue } from "./clear-issue.ts";
import { flakyCheck, redBase, sharedPort } from "./failed-checks.ts";
import { fleet, fleetTrain } from "./fleet.ts";
import { idleRepositories } from "./fleet-idle.ts";
import { endurance, footprint } from "./footprint.ts";
import { history } from "./history.ts";
import { idle } from "./idle.ts";
import { handOver, reply } from "./latency.ts";
import { proof } from "./proof.ts";
import { scale } from "./scale.ts";
import type { Measurement } from "./scenario.ts";
import { slowAgents } from "./slow-agents.ts";
import { backlog, largeRepository, slowCheck, throughput } from "./throughput.ts";
import { clash, loneIssue, oneFile, readyChanges } from "./train.ts";
import { waiting } from "./waiting.ts";

const SCENARIOS = [
  throughput,
  backlog,
  largeRepository,
  handOver,
  reply,
  readyChanges,
  clash,
  slowCheck,
  oneFile,
  loneIssue,
  redBase,
  sharedPort,
  flakyCheck,
  proof,
  history,
  footprint,
  endurance,
  idle,
  waiting,
  clearIssue,
  slowAgents,
  agentOutput,
  board,
  fleet,
  fleetTrain,
  idleRepositories,
  scale,
];

function report({ what, value, atMost, details = [] }: Measurement) {
  const missed = atMost !== undefined && value > atMost;
  if (missed) process.exitCode = 1;
  console.log(`  ${what}: ${value}${atMost === undefined ? "" : ` (at most ${atMost}: ${missed ? "MISSED" : "met"})`}`);
  for (const line of details) console.log(`    ${line}`);
}

const wanted = process.argv.slice(2);
const names = SCENARIOS.map(({ name }) => name);
const unknown = wanted.find((name) => !names.includes(name));
if (unknown !== undefined) {
  console.error(`There is no scenario "${unknown}". Choose from: ${names.join(", ")}.`);
  process.exit(2);
}

for (const { name, about, run } of SCENARIOS) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  console.log(`\n${name}: ${about}`);
  try {
    for (const measurement of await run()) report(measurement);
  } catch (error) {
    process.exitCode = 1;
    console.error(`  Could not measure it. ${messageOf(error)}`);
  }
}
