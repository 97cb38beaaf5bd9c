import { cheatIssue } from "./cheat-issue.ts";
import type { Scenes, ScriptedIssue } from "./scene.ts";
import { tipIssue } from "./tip-issue.ts";

const clearIssue: ScriptedIssue = {
  title: "Splitting 100.00 three ways loses a cent",
  body: "`tally 100.00 3` prints 33.33 three times, which is 99.99. The first people should pay the cents left over.",
  scenes: () => ({
    triage: {
      says: "The issue has a command, what it prints and what it should print.",
      answer: { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: "It names the bug and the fix." },
    },
    plan: {
      says: "src/split.js rounds each share down and drops the remainder.",
      answer: {
        outcome: "plan",
        summary: "Hand out the cents left over, one each.",
        complexity_score: 2,
        steps: ["In src/split.js, add a cent to the first `cents % people` shares.", "Test uneven bills."],
        acceptance_criteria: ["100.00 among three is 33.34, 33.33 and 33.33.", "Even bills split as before."],
      },
    },
    implement: {
      says: "Changing split() and adding a test.",
      writes: "lost-cent",
      answer: { outcome: "done", title: "Share out the cents left over", summary: "The shares add up to the bill." },
    },
    review: {
      says: "Comparing the change with the plan's criteria.",
      answer: { verdict: "approve", summary: "No cent is lost, and a test shows it." },
    },
  }),
};

const errorCriteria = [
  "`tally 12,50` quotes the bad amount and shows a good one.",
  "`tally` with no amount asks for one.",
];

const vagueIssue: ScriptedIssue = {
  title: "Make it friendlier",
  body: "People try it once, get confused and give up.",
  scenes: () => ({
    triage: {
      says: "The wish is real, but it names no behaviour to change.",
      answer: { verdict: "ready", clarity_score: 3, needs_discovery: true, reason: "It does not say what confuses." },
    },
    discover: {
      says: "Following a first use: a missing or mistyped amount prints only EINVAL.",
      answer: {
        intent: "A newcomer who mistypes the amount should learn how to correct it.",
        affected_area: "parseAmount in src/amount.js, whose only error is the bare word EINVAL",
        acceptance_criteria: errorCriteria,
        opportunities: ["Replace EINVAL with messages that show a valid amount."],
        needs_human_choice: false,
        user_needs: ["Get a first split without reading the source."],
      },
    },
    discover_check: {
      says: "Each criterion can be tested, and there is one sensible direction.",
      answer: { passed: true },
    },
    plan: {
      says: "Planning from the brief.",
      answer: {
        outcome: "plan",
        summary: "Replace EINVAL with errors that show what to type.",
        complexity_score: 2,
        steps: ["In src/amount.js, tell a missing amount from a bad one.", "Test both messages."],
        acceptance_criteria: errorCriteria,
        assumptions: ["The amounts that are accepted stay the same."],
      },
    },
    implement: {
      says: "Rewriting the errors of parseAmount() and adding tests.",
      writes: "friendly-errors",
      answer: { outcome: "done", title: "Say what is wrong with an amount", summary: "Both errors show an example." },
    },
    review: {
      says: "Comparing the change with the brief and the plan.",
      answer: { verdict: "approve", summary: "Both errors say what to type, and both are tested." },
    },
  }),
};

export const SCRIPT: readonly ScriptedIssue[] = [clearIssue, vagueIssue, tipIssue, cheatIssue];

const NOT_A_MODEL = "The demo's agent is scripted, and knows only the sample issues.";
const WHAT_TO_DO = "Could you file this in a repository of your own, where `hydraflow run` uses a real agent?";

/** For an issue that the script does not have. */
export const UNSCRIPTED: Scenes = {
  triage: {
    says: NOT_A_MODEL,
    answer: { verdict: "park", clarity_score: 0, needs_discovery: false, reason: NOT_A_MODEL, questions: [WHAT_TO_DO] },
  },
  plan: { says: NOT_A_MODEL, answer: { outcome: "blocked", summary: `${NOT_A_MODEL} ${WHAT_TO_DO}` } },
};
