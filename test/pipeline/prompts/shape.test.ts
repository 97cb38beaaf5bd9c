import { expect, test } from "vitest";
import { briefSchema } from "../../../src/domain/answers.ts";
import { fold } from "../../../src/domain/journal/fold.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";
import type { PromptContext } from "../../../src/pipeline/prompts/context.ts";
import { shapePrompt } from "../../../src/pipeline/prompts/shape.ts";
import { shapeCheckPrompt } from "../../../src/pipeline/prompts/shape-check.ts";

const brief = briefSchema.parse({
  intent: "@intent",
  affected_area: "",
  acceptance_criteria: [],
  opportunities: [],
  needs_human_choice: true,
});
const options = ["@first", "@second"].map((title) => ({ title, approach: "@approach", tradeoffs: "@cost" }));
const question = { text: "@question", options, recommended: 1 };
const conversation = [{ question, reply: "@reply" }];
const context: PromptContext = { number: 7, state: fold([]), settings: settingsSchema.parse({}), instructions: [] };
const input = { brief, conversation, mustSettle: false, findings: ["@finding"] };
const previous = { outcome: "ask" as const, question: "@draft", options, direction: "" };

test.each([
  ["shape", shapePrompt(context, { ...input, previous })],
  ["shape_check", shapeCheckPrompt(context, { brief, conversation, question: { ...question, text: "@draft" } })],
])("%s sees the lettered conversation and the draft, all of it fenced", (_, prompt) => {
  expect(prompt).toMatch(/@intent.*@question.*A\. @first.*@cost.*B \(recommended\)\. @second.*@reply.*@draft/s);
  expect(prompt.replace(/<(data-\w+)>.*?<\/\1>/gs, "")).not.toContain("@");
});

test("an agent that must settle is not told how to ask", () => {
  expect(shapePrompt(context, input)).toMatch(/@finding.*To ask,/s);
  const prompt = shapePrompt(context, { ...input, mustSettle: true });
  expect(prompt).toContain("you must settle");
  expect(prompt).not.toMatch(/To ask,|Ask again/);
});

test("a direction from an earlier pass is not asked about again", () => {
  const state = {
    ...context.state,
    understanding: { ...context.state.understanding, direction: { text: "@direction", source: "choice" as const } },
  };
  expect(shapePrompt({ ...context, state }, input)).toMatch(/@direction.*Do not ask about it again/s);
});
