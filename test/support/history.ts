import { briefSchema, planSchema, type Role } from "../../src/domain/answers.ts";
import type { Entry, Event, EventOf } from "../../src/domain/journal/events.ts";
import { fold } from "../../src/domain/journal/fold.ts";
import type { Response } from "../../src/domain/journal/values.ts";
import { stageLabel } from "../../src/domain/labels.ts";
import { decideGate } from "../../src/domain/rules/gate.ts";
import { isStage, type Place } from "../../src/domain/rules/stages.ts";
import { settingsSchema } from "../../src/domain/settings.ts";

export const DEFAULTS = settingsSchema.parse({});
const COMMIT = "c0ffee".padEnd(40, "0");
const PROSE = "The change touches one module and its tests, and keeps the public interface as it is. ".repeat(4);
const PLAN = planSchema.parse({ outcome: "plan", summary: PROSE, steps: [PROSE], acceptance_criteria: [PROSE] });
const BRIEF = briefSchema.parse({
  ...{ intent: PROSE, affected_area: "src", acceptance_criteria: [PROSE] },
  ...{ opportunities: ["A setting", "A flag"], needs_human_choice: false },
});
const QUESTION = {
  text: "Where should people turn this on?",
  options: [
    { title: "A setting", approach: "Read it from the settings file.", tradeoffs: "It applies to every call." },
    { title: "A flag", approach: "Pass it on the command line.", tradeoffs: "It must be typed each time." },
  ],
  recommended: 0,
};

interface Options {
  title?: string;
  at?: number;
  /** Called for each run. Undefined is a run that reports no cost. */
  cost?: (role: Role) => number | undefined;
  seconds?: (role: Role) => number;
}

/** Writes one issue's journal, stage by stage, with the events that the pipeline would append. */
export function history({ title = "Add a file", at = 1, cost = () => 0.25, seconds = () => 60 }: Options = {}) {
  const entries: Entry[] = [];
  let state = fold([]);
  let now = at;

  const add = (...events: Event[]) => {
    const added = events.map((event, index) => ({ seq: entries.length + index + 1, at: now, event }));
    entries.push(...added);
    state = fold(added, state);
  };
  const pass = (duration: number) => {
    now += Math.round(duration * 1000);
  };
  const move = (to: Place, more: Partial<EventOf<"moved">> = {}) => {
    const labels = isStage(to) ? [stageLabel(DEFAULTS.label_prefix, to)] : [];
    const open = to !== "merged" && to !== "closed";
    add({ type: "moved", to, reason: "The stage before is done.", ...more }, { type: "matched", labels, open });
    add({ type: "observed", cursor: 1, labels, open });
  };
  const run = (role: Role, answer: unknown = { summary: PROSE }) => {
    const number = state.runs.length + 1;
    add({ type: "run_started", run: number, key: role, role, agent: "command", base: COMMIT });
    pass(seconds(role));
    add({ type: "run_finished", run: number, result: { kind: "answer", answer }, usage: { costUsd: cost(role) } });
  };

  add({ type: "recorded", title, body: PROSE, author: "operator" });
  move("triage", { by: "operator", reason: "operator labelled it." });

  const steps = {
    add,
    move,
    /** Lets this many seconds go by. */
    pass,
    triage(clarityScore: number, needsDiscovery = false) {
      run("triage");
      add({ type: "hinted", hints: { clarityScore, needsDiscovery, reason: "It can be worked on." } });
      move("plan");
    },
    gate() {
      const gate = decideGate({ ...state.understanding, labels: state.labels }, DEFAULTS);
      add({ type: "gated", gate, pass: state.pass.start });
      if (gate.research) run("research");
      if (!gate.discover) return;
      run("discover", BRIEF);
      add({ type: "briefed", brief: BRIEF, openFindings: [] });
    },
    ask() {
      add({ type: "gate_widened", helper: "shape", reason: "The brief finds 2 directions." });
      run("shape");
      move("hitl", { hold: { cause: "choice", key: "shape-0", detail: QUESTION.text, question: QUESTION } });
    },
    answer: (response: Response) =>
      move("plan", { response, by: response.kind === "timeout" ? undefined : "operator" }),
    plan() {
      run("plan", PLAN);
      add({ type: "planned", plan: PLAN, concerns: [] });
      move("implement");
    },
    implement() {
      run("implement");
      add({ type: "pushing", commit: COMMIT, title, summary: PROSE });
      move("review");
    },
    routeBack() {
      run("implement");
      move("plan", { cycle: "route_back", reason: "The plan does not hold." });
    },
    merge() {
      run("review");
      add({ type: "approved", commit: COMMIT, mergeBase: COMMIT, summary: PROSE }, { type: "merging", commit: COMMIT });
      add({ type: "pull_request", number: 1, state: "merged", head: COMMIT });
      move("merged");
    },
    /** From a decided gate to the merge. */
    finish() {
      steps.plan();
      steps.implement();
      steps.merge();
    },
  };
  return { ...steps, entries, state: () => state };
}

export type History = ReturnType<typeof history>;
