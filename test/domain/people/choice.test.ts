import fc from "fast-check";
import { expect, test } from "vitest";
import { readChoice } from "../../../src/domain/people/choice.ts";
import { newText } from "../../../src/domain/people/comment-text.ts";
import { letterOf, questionComment } from "../../../src/domain/people/question.ts";

const ask = (...titles: string[]) => ({
  text: "Which?",
  options: titles.map((title) => ({ title, approach: "How.", tradeoffs: "Cost." })),
  recommended: 1,
});
const question = ask("Guided tour", "Shorter sign-up form", "Add a sample project");
const plain = [
  ["a", "A)", "#1", "one", "the first one", "a guided tour", "The guided tour, please", "_A_", "A is fine"],
  ["option b please", "B 👍🏽", "Ｂ", "B - Shorter sign-up form", "2nd", "Use your recommendation", "(b)", "B :)"],
  ["I’d go with C", "/CHOOSE 3", "the last option", "**C. Add a sample project**", "C\n\nSent from my iPhone"],
].flatMap((replies, index) => replies.map((reply) => ({ reply, index })));

test.each(plain)("$reply chooses option $index", ({ reply, index }) => expect(readChoice(reply, question)).toBe(index));

test.each([
  ...[
    "",
    "yes",
    "ok",
    "👍",
    "+1",
    "-1",
    "!B",
    "B?",
    "B...",
    "B :(",
    "~~B~~",
    "<del>B</del>",
    "B 👎",
    "B\u0336",
    "0",
    "4",
  ],
  ...["A B", "A/B", "1.2", "C#", "C++", "no, B", "B if cheap", "A - Shorter sign-up form", "a shorter sign-up form"],
  ...["a second", "one second", "the one", "plan B", "/steer B", "> B", "A (recommended)", "a recommendation"],
  ...["B\n> quote\nbut later", "B\n-- \nPS: or C", "B\n>100 users only", "B `<!-- not -->`", "[ ] B"],
])("%j goes to the agent", (reply) => expect(readChoice(reply, question)).toBeUndefined());

test.each([
  ["B", ["B", "A"]],
  ["C", ["Rewrite in C", "Keep it", "Drop it"]],
  ["2", ["Two retries", "Five retries"]],
  ["same", ["Same", "same."]],
  ["yes", ["Yes", "No"]],
  ["go", ["Go", "Rust"]],
  ["use redis", ["Redis", "Use Redis"]],
  ["thanks :D", ["North", "East", "South", "West"]],
])("%j is unclear among %j", (reply, titles) => expect(readChoice(reply, ask(...titles))).toBeUndefined());

test.each([
  ["B\n\nOn Fri, 6 Feb 2026 at 10:02, bot <\nbot@example.com>\nwrote:\n> A\n\nweekly", "B\n\n\nweekly"],
  ["B\nOn 1 May only\nOn 6 Feb 2026, bot wrote:\n> A", "B\nOn 1 May only"],
  ["On reflection, as support wrote:\n> no", "On reflection, as support wrote:"],
  ["B\n-----Original Message-----\nA. Guided tour", "B"],
  ["B\n________________\nFrom: bot\nSent: Friday\nTo: maintainer\n\nA", "B"],
  ["B\nSent from my phone, so maybe", "B\nSent from my phone, so maybe"],
  ["<!-- A\n-->B <!-- open", "B <!-- open"],
  ["```\n> npm test\n```", "```\n> npm test\n```"],
])("the new text of %j is %j", (body, text) => expect(newText(body)).toBe(text));

test("quoting the question changes no choice", () => {
  fc.assert(
    fc.property(fc.constantFrom(...plain), fc.string(), fc.boolean(), ({ reply, index }, why, above) => {
      const quote = questionComment(question, { why, followUp: false, timeoutMinutes: 5 }).replace(/^/gm, "> ");
      expect(readChoice(above ? `${quote}\n\n${reply}` : `${reply}\n\n${quote}`, question)).toBe(index);
    }),
    { seed: 3 },
  );
});

test("a qualifier or a second option, before or after a choice, sends it to the agent", () => {
  const doubts = fc.constantFrom("not", "maybe", "unless", "or", "?", "👎", "❌", "nicht", "不要", "other");
  fc.assert(
    fc.property(fc.constantFrom(...plain), doubts, fc.constantFrom(" ", ", ", "\n"), ({ reply, index }, doubt, gap) => {
      const extra = doubt === "other" ? letterOf((index + 1) % 3) : doubt;
      expect(readChoice(extra + gap + reply, question)).toBeUndefined();
      expect(readChoice(reply + gap + extra, question)).toBeUndefined();
    }),
    { seed: 3, numRuns: 500 },
  );
});

test.each(["<!--", "`", "~", " ", "-", "_", "On 1\n", "ok "])("a huge run of %j chooses nothing", (unit) => {
  expect(readChoice(`x${unit.repeat(100_000)}B\n${unit.repeat(100_000)}\`x`, question)).toBeUndefined();
});
