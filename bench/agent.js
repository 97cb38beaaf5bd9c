// A `command` agent for which every issue is clear. Its arguments are how many seconds each run takes, and
// optionally the files that the implementer writes, as JSON, or `--append` and a file to add a line to.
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

/** Sent back over a conflict, it keeps both sides. */
function withOwnLine(path, line) {
  const kept = readFileSync(path, "utf8").replace(/^([<|=>])\1{6}.*\n/gm, "");
  return kept.includes(line) ? kept : kept + line;
}

function edits(number, [option, path]) {
  if (option === "--append") return { [path]: withOwnLine(path, `- Issue ${number}.\n`) };
  return option ? JSON.parse(option) : { [`issue-${number}.txt`]: "Done.\n" };
}

const { role, issue } = JSON.parse(readFileSync(0, "utf8"));
await sleep(Number(process.argv[2]) * 1000);
const files = role === "implement" ? edits(issue.number, process.argv.slice(3)) : {};
for (const [path, text] of Object.entries(files)) writeFileSync(path, text);
console.log(JSON.stringify({ answer: ANSWERS[role], cost_usd: 0.1 }));
