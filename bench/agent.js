// A `command` agent for which every issue is clear. Its arguments are how many seconds each run takes, and
// optionally the files that the implementer writes, as JSON.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const ANSWERS = {
  triage: { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: "Clear enough." },
  plan: {
    outcome: "plan",
    summary: "Add the file.",
    steps: ["Write it."],
    acceptance_criteria: ["It is there."],
    changes_tests: [],
  },
  implement: { outcome: "done", summary: "Added the file.", title: "Add the file" },
  review: { verdict: "approve", summary: "It does what the plan says." },
};

const { role, issue } = JSON.parse(readFileSync(0, "utf8"));
await sleep(Number(process.argv[2]) * 1000);
const files = process.argv[3] ? JSON.parse(process.argv[3]) : { [`issue-${issue.number}.txt`]: "Done.\n" };
if (role === "implement") for (const [path, text] of Object.entries(files)) writeFileSync(path, text);
console.log(JSON.stringify({ answer: ANSWERS[role], cost_usd: 0.1 }));
