import type { Option } from "../domain/answers.ts";
import { directionOf } from "../domain/people/question.ts";
import type { Scene, Scenes, ScriptedIssue } from "./scene.ts";

interface Direction {
  option: Option;
  /** The folder under demo/changes that builds it. */
  writes: string;
  summary: string;
  criterion: string;
}

const DIRECTIONS: readonly Direction[] = [
  {
    option: {
      title: "A percentage of the bill",
      approach: "`tally 80.00 4 --tip 15` adds 15% and then splits, so each pays 23.00.",
      tradeoffs: "You decide how much to tip, but shares can come out in odd cents.",
    },
    writes: "tip-percent",
    summary: "Add a percentage with --tip",
    criterion: "`tally 80.00 4 --tip 15` prints 23.00 four times.",
  },
  {
    option: {
      title: "Round each share up",
      approach: "`tally 85.00 4 --round-up` turns 21.25 each into 22.00, and the extra is the tip.",
      tradeoffs: "Easy to pay in cash, but the size of the tip is left to chance.",
    },
    writes: "tip-round-up",
    summary: "Round shares up with --round-up",
    criterion: "`tally 85.00 4 --round-up` prints 22.00 four times.",
  },
];

const UNCHANGED = "Without a tip, bills split as before.";

function askScene(says: string, question: string): Scene {
  return {
    says,
    answer: { outcome: "ask", question, options: DIRECTIONS.map(({ option }) => option), recommended: 0 },
  };
}

const QUESTION = askScene(
  "Both ways are small changes, and nothing in the repository favours one.",
  "How should a tip be worked out? I recommend a percentage, as it suits a bill of any size.",
);

const FOLLOW_UP = askScene(
  "There is a reply in free text, which a script cannot read.",
  "I am a script and cannot read free text as a real agent would, so I won't guess. Is it A or B?",
);

const BEFORE_THE_CHOICE: Scenes = {
  triage: {
    says: "The wish is clear, but not how it should work.",
    answer: { verdict: "ready", clarity_score: 4, needs_discovery: true, reason: "It does not say how a tip is set." },
  },
  discover: {
    says: "People tip in two ways, and each makes a different command.",
    answer: {
      intent: "A group should see what each person pays, tip included, without doing sums first.",
      affected_area: "src/tally.js, which reads the arguments and prints the shares",
      acceptance_criteria: ["One command prints shares that include the tip.", UNCHANGED],
      opportunities: DIRECTIONS.map(({ option }) => option.title),
      needs_human_choice: true,
    },
  },
  discover_check: { says: "The criteria can be tested, and the open choice is stated.", answer: { passed: true } },
  shape_check: { says: "The options differ, and each says what it gives up.", answer: { passed: true } },
};

function buildScenes({ option, writes, summary, criterion }: Direction): Scenes {
  return {
    plan: {
      says: `Planning within the settled direction: ${option.title}.`,
      answer: {
        outcome: "plan",
        summary: `${summary}.`,
        complexity_score: 3,
        steps: ["Work out the tip in src/tip.js.", "Read the flag in src/tally.js.", "Test the command."],
        acceptance_criteria: [criterion, UNCHANGED],
      },
    },
    implement: {
      says: "Adding src/tip.js, the flag and tests.",
      writes,
      answer: { outcome: "done", title: summary, summary: criterion },
    },
    review: {
      says: "Comparing the change with the direction and the plan.",
      answer: { verdict: "approve", summary: "It builds the direction that was settled, with tests." },
    },
  };
}

export const tipIssue: ScriptedIssue = {
  title: "Let us add a tip",
  body: "We always end up working out the tip on a napkin.",
  scenes(prompt: string): Scenes {
    // A prompt quotes a single option on its own only when that option was chosen.
    const direction = DIRECTIONS.find(({ option }) => prompt.includes(`>\n${directionOf(option)}\n</`));
    const shape = prompt.includes("\n## The conversation so far\n") ? FOLLOW_UP : QUESTION;
    return { ...BEFORE_THE_CHOICE, shape, ...(direction && buildScenes(direction)) };
  },
};
