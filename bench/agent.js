// A `command` agent for which every issue is clear. Its one argument is how many seconds each run takes.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const ANSWERS = {
  triage: { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: "Clear enough." },
  plan: { outcome: "plan", summary: "Add the file.", steps: ["Write it."], acceptance_criteria: ["It is there."] },
  implement: { outcome: "done", summary: "Added the file.", title: "Add the file" },
  review: { verdict: "approve", summary: "It does what the plan says." },
};

const { role, issue } = JSON.parse(readFileSync(0, "utf8"));
await sleep(Number(process.argv[2]) * 1000);
if (role === "implement") writeFileSync(`issue-${issue.number}.txt`, "Done.\n");
console.log(JSON.stringify({ answer: ANSWERS[role], cost_usd: 0.1 }));
