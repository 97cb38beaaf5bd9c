// How each issue of make-state.ts goes on after an upgrade, by its title.
import { BRIEF } from "./answers.ts";

export interface Ending {
  /** What it waits for after each `run --until-idle`, with the comment that a person then writes. */
  waits?: [cause: string, comment?: string][];
  /** Every agent run that is still to come. One that is missing here has been paid for. */
  runs: string[];
  /** Stored words that the first of those runs must be given. */
  told?: string[];
  /** Work that was stored and must be merged, beside `issue-N.txt`. `N` stands for the number. */
  keeps?: string;
  /** It is closed with no change of its own, in this stage. Its planner, if one runs, finds nothing to do. */
  without?: { stage: string | null };
}

const FROM_IMPLEMENT = ["implement", "review"];
const FROM_PLAN = ["plan", ...FROM_IMPLEMENT];
const EARLIER = "earlier-N.txt";
const WORKFLOW = ".github/workflows/N.yml";
const approve = (cause: string): [string, string] => [`${cause}_approval`, "/approve"];

/** A short way to the end, for issues that have stored nothing for the later stages. */
const PLANNED_AWAY = { runs: ["plan"], without: { stage: null } };

const local: Record<string, Ending> = {
  Merged: { runs: [] },
  Closed: { runs: [], without: { stage: null } },
  Parked: { ...PLANNED_AWAY, waits: [["author", "The report page."]], runs: ["triage", "plan"], told: ["Café ☕"] },
  "Held for a choice": { ...PLANNED_AWAY, waits: [["choice", "B"]], told: ["A job mails the table."] },
  Chosen: { runs: FROM_PLAN, told: ["A job mails the table.", BRIEF.intent] },
  "Answered while stopped": { ...PLANNED_AWAY, told: ["Which currency?", "Use euros."] },
  "Held after failures": { waits: [["failure", "/resume"]], runs: FROM_IMPLEMENT, keeps: EARLIER },
  "Held at its cap": { waits: [["cap", "/resume"]], runs: FROM_IMPLEMENT, told: ["Add the file."] },
  "Held for a protected path": { waits: [approve("protected")], runs: ["review"], keeps: WORKFLOW },
  "Protected path approved": { runs: ["review"], keeps: WORKFLOW },
  "Waiting to merge": { waits: [["merge"]], runs: [] },
  Epic: { waits: [["children"]], runs: [], without: { stage: "merged" } },
  "Merged child": { runs: [] },
  "Held for an answer": {
    waits: [["answer", "Euros."]],
    runs: FROM_IMPLEMENT,
    told: ["Which currency?"],
    keeps: EARLIER,
  },
  "Dependent child": { waits: [["dependency"]], runs: FROM_PLAN, told: ["It is too large for one change."] },
  "Held for a child": { waits: [["child", "/resume"]], runs: [], without: { stage: "merged" } },
  "Merged sibling": { runs: [] },
  "Dropped child": { runs: [], without: { stage: "hitl" } },
  "Paused in rework": {
    waits: [["paused", "/resume"]],
    runs: FROM_IMPLEMENT,
    told: ["Round the total.", "Keep the old flag."],
    keeps: EARLIER,
  },
  Aborted: { waits: [["abort", "/resume"]], runs: FROM_IMPLEMENT, keeps: EARLIER },
  "Killed in review": { runs: ["review"] },
  "Killed in discovery": { ...PLANNED_AWAY, runs: ["discover_check", "plan"], told: [BRIEF.intent] },
  "Held by a person": { ...PLANNED_AWAY, waits: [["person", "/resume"]] },
};

const manual: Record<string, Ending> = {
  "Held for its plan": { waits: [approve("plan"), approve("merge")], runs: FROM_IMPLEMENT },
  "Plan approved": { waits: [approve("merge")], runs: FROM_IMPLEMENT },
  "Held for its merge": { waits: [approve("merge")], runs: [] },
  "Merge approved": { runs: [] },
  "Killed in implement": { waits: [approve("merge")], runs: FROM_IMPLEMENT, keeps: EARLIER },
  "Killed in its check": { waits: [approve("merge")], runs: ["review"], keeps: "slow.txt" },
};

const github: Record<string, Ending> = {
  "Held as unchecked": { waits: [approve("unchecked")], runs: [] },
  "Unchecked approved": { runs: [] },
  "Held for its text": { ...PLANNED_AWAY, waits: [approve("text")], told: ["As edited."] },
  "Text approved": { ...PLANNED_AWAY, told: ["As edited."] },
  "Closed while stopped": { runs: [], without: { stage: "plan" } },
};

export const ENDINGS: Record<string, Record<string, Ending>> = { local, manual, github };
