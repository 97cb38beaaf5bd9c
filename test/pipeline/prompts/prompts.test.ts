import { describe, expect, test } from "vitest";
import { briefSchema, planSchema } from "../../../src/domain/answers.ts";
import { fold } from "../../../src/domain/journal/fold.ts";
import type { IssueState } from "../../../src/domain/journal/state.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";
import type { PromptContext } from "../../../src/pipeline/prompts/context.ts";
import { discoverPrompt } from "../../../src/pipeline/prompts/discover.ts";
import { discoverCheckPrompt } from "../../../src/pipeline/prompts/discover-check.ts";
import { discoverExpandPrompt } from "../../../src/pipeline/prompts/discover-expand.ts";
import { implementPrompt } from "../../../src/pipeline/prompts/implement.ts";
import { planPrompt } from "../../../src/pipeline/prompts/plan.ts";
import { planReviewPrompt } from "../../../src/pipeline/prompts/plan-review.ts";
import { researchPrompt } from "../../../src/pipeline/prompts/research.ts";
import { reviewPrompt } from "../../../src/pipeline/prompts/review.ts";
import { triagePrompt } from "../../../src/pipeline/prompts/triage.ts";

// Every piece of outside text is a word that starts with @, so that it can be traced into a prompt.
const brief = briefSchema.parse({
  intent: "@intent",
  affected_area: "@area",
  acceptance_criteria: [],
  opportunities: ["@opportunity"],
  needs_human_choice: false,
});
const plan = planSchema.parse({ outcome: "plan", summary: "@plan", steps: ["@step"], acceptance_criteria: ["@goal"] });
const previous = { ...plan, summary: "@previous" };
const comments = ["@comment", "/STEER @steer", "/pause", "/redo plan\n", "/resume\nand @resumed"];
const empty = fold([]);
const state: IssueState = {
  ...empty,
  title: "@title",
  body: "@body<!-- @hidden -->",
  comments: comments.map((body, id) => ({ id, author: "@author", body })),
  guidance: ["@steer"],
  pass: {
    ...empty.pass,
    failures: ["@stale", "@a", "@b", "@failure"].map((reason) => ({ reason, output: "<!-- @output -->" })),
  },
  understanding: {
    hints: { needsDiscovery: true, reason: "@hint" },
    findings: "@research",
    brief: { brief, openFindings: ["@open"] },
    direction: { text: "@direction", source: "choice" },
    questions: [],
    routeBacks: ["@back"],
    feedback: { cycle: "check", text: "<!-- @feedback -->" },
    answeredFeedback: ["@answered"],
  },
  planning: { missingHelp: [{ helper: "research", reason: "@missing" }], plan: { plan, concerns: ["@concern"] } },
  change: {
    ...empty.change,
    resolvedConflicts: ["@resolved"],
    pushed: { commit: "c1", title: "t", summary: "@claim" },
  },
};
const context: PromptContext = {
  number: 7,
  state,
  settings: settingsSchema.parse({ check_command: "@check" }),
  instructions: [
    {
      path: "@path",
      commit: "b1",
      id: "f1",
      scope: ["@scope"],
      relevance: "changed",
      text: "@instructions",
      charactersCut: 9,
    },
    { path: "@unfitted", commit: "b1", id: "f2", scope: [], relevance: "whole" },
    { path: "@named", commit: "b1", id: "f3", scope: ["@elsewhere"], relevance: "other" },
  ],
};
const changed = (change: Partial<IssueState>) => ({ ...context, state: { ...state, ...change } });
const exchanges = [
  { question: "@question", answer: "@answer" },
  { question: "@unanswered", answer: undefined },
];
const planning = { mayDiscover: true, maySplit: true, previous, concerns: ["@objection"], exchanges };
const change = { diff: "+<!-- @diff -->", files: ["@file"], base: "b1" };
const words = (text: string) => text.match(/@\w+/g) ?? [];

describe.each([
  ["triage", triagePrompt(context, { others: [{ number: 1, title: "@older", state: "open" }] }), "@older"],
  ["research", researchPrompt(context), "@back @plan"],
  [
    "discover",
    discoverPrompt(context, { previous: brief, findings: ["@fault"], queries: ["@query"], ambiguity: "@unclear" }),
    "@research @hint @back @direction @intent @fault @query @unclear",
  ],
  ["discover_check", discoverCheckPrompt(context, { brief }), "@intent @area @opportunity"],
  ["discover_expand", discoverExpandPrompt(context, { brief, findings: ["@fault"] }), "@intent @fault"],
  [
    "plan",
    planPrompt(context, planning),
    "@research @intent @open @direction @missing @back @plan @previous @objection @question @answer @unanswered",
  ],
  ["plan_review", planReviewPrompt(context, { plan: previous }), "@previous @step @goal @direction"],
  [
    "implement",
    implementPrompt(context, { conflicts: ["@conflict"], continuing: true }),
    "@plan @step @goal @concern @direction @intent @feedback @check @conflict",
  ],
  [
    "review",
    reviewPrompt(context, change),
    "@plan @goal @concern @direction @claim @answered @check @diff @file @resolved",
  ],
])("the %s prompt", (role, prompt, own) => {
  test("names its role and carries what the role needs", () => {
    expect(prompt.split("\n")[0]).toContain(` ${role} `);
    const shared = "@title @body @comment @resumed @steer @failure @output";
    const instructions = "@path @scope @instructions @unfitted @named @elsewhere";
    expect(words(prompt)).toEqual(expect.arrayContaining(words(`${shared} ${instructions} ${own}`)));
  });

  test("keeps all outside text inside fences", () => {
    expect(words(prompt.replace(/<(data-\w+)>[\s\S]*?<\/\1>/g, ""))).toEqual([]);
  });

  test("leaves out hidden comments, bare directives and old failures", () => {
    expect(prompt).not.toMatch(/@hidden|@stale|\/pause|\/redo|undefined|\[object/);
  });
});

test("guidance is set apart from comments", () => {
  const sections = researchPrompt(context).split("\n## ");
  expect(words(sections.find((part) => part.includes("@steer")) ?? "")).toEqual(["@steer"]);
});

test("only a reopened issue is protected from closing", () => {
  expect(triagePrompt(changed({ reopened: true }), { others: [] })).toContain("reopened");
  expect(triagePrompt(context, { others: [] })).not.toContain("reopened");
});

test("the planner is offered only the outcomes that it may use", () => {
  const limited = planPrompt(context, { ...planning, mayDiscover: false, maySplit: false });
  expect(limited).toMatch(/not answer `discover`[\s\S]*not answer `split`/);
  expect(planPrompt(context, planning)).not.toMatch(/not answer `(discover|split)`/);
});

test.each([
  [{ passed: true }, "passed on"],
  [{ passed: false }, "failed on"],
  [undefined, "has no recorded result for"],
])("with the check's result %j, the reviewer reads that it %s the change", (checked, result) => {
  expect(reviewPrompt(context, { ...change, checked })).toContain(`This command ${result} the change`);
});

test("a huge diff is shortened, and says how to read the rest", () => {
  const prompt = reviewPrompt(context, { ...change, diff: "+line\n".repeat(200_000) });
  expect(prompt.length).toBeLessThan(200_000);
  expect(prompt).toMatch(/shortened.*git diff b1\.\.\.HEAD/);
  expect(reviewPrompt(context, change)).not.toContain("shortened");
});
