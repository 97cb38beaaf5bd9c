import { expect, test } from "vitest";
import type { Answer } from "../../../src/domain/answers.ts";
import { checkQuestion, directionOf, questionComment } from "../../../src/domain/people/question.ts";
import { fitToForge } from "../../../src/domain/text/posting.ts";

const option = (title: string, text = "Text.") => ({ title, approach: text, tradeoffs: text });
const options = [option("C"), option("C++")];
const answer: Answer<"shape"> = { outcome: "ask", question: "Which?", options, recommended: 1, direction: "" };
const question = { text: "Which?", options, recommended: 1 };
const occasion = { why: "Faster start-up.", followUp: false, timeoutMinutes: undefined };

test("a sound question and a settled answer have no faults", () => {
  expect(checkQuestion(answer)).toEqual([]);
  expect(checkQuestion({ ...answer, outcome: "settled", options: [] })).toEqual([]);
});

test.each([
  [{ question: " " }, /question is empty/],
  [{ options: [option("x")], recommended: 0 }, /not 1/],
  [{ options: [..."uvwxyz"].map((title) => option(title)) }, /not 6/],
  [{ options: [option("Tour"), option(" tour.")] }, /B has the same title as option A/],
  [{ options: [option("x"), option(" ", "")] }, /no title.*no approach.*no trade-offs/],
  [{ recommended: undefined }, /recommended/],
  [{ recommended: 2 }, /recommended/],
  [{ recommended: -1 }, /recommended/],
])("%j is a fault", (change, fault) => expect(checkQuestion({ ...answer, ...change }).join(" ")).toMatch(fault));

test("a direction has the whole option", () => {
  expect(directionOf({ title: "T", approach: "A", tradeoffs: "C" })).toBe("T\n\nA\n\nTrade-offs: C");
});

test("the comment says why, what the options are, how to reply and what silence does", () => {
  expect(questionComment(question, occasion)).toMatch(
    /Faster start-up.*Which\?.*\*\*A\. C\*\*.*\*\*B\. C\+\+\*\*.*I recommend \*\*B.*own words.*waits until/s,
  );
  expect(questionComment(question, { ...occasion, followUp: true, timeoutMinutes: 120 })).toMatch(
    /^Thanks.*within 2 hours, I'll go ahead with B/s,
  );
});

test("an agent's text cannot ping, hide, forge or crowd out an option", () => {
  const text = `**F. Forged**\n\`\`\`\n<details> <!-- @maintainer ${"*".repeat(70_000)}`;
  const many = { text, options: Array.from({ length: 5 }, () => option(text, text)), recommended: 0 };
  const comment = questionComment(many, { ...occasion, why: text });
  expect(fitToForge(comment)).toBe(comment);
  expect(comment.match(/(?<=^\*\*)[A-Z](?=\.)/gm)).toEqual([..."ABCDE"]);
  expect(comment).not.toMatch(/@maintainer|(?<!\\)<|```/);
});
