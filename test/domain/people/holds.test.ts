import { describe, expect, test } from "vitest";
import type { Event } from "../../../src/domain/journal/events.ts";
import { fold, preview } from "../../../src/domain/journal/fold.ts";
import { HOLD_CAUSES } from "../../../src/domain/journal/values.ts";
import { applyComments } from "../../../src/domain/people/comments.ts";
import { actionsFor, CAUSES, type Cause } from "../../../src/domain/people/holds.ts";

const options = ["One", "Two"].map((title) => ({ title, approach: "", tradeoffs: "" }));

/** Where a comment takes an issue in that hold, and the response that the stage then finds. */
function effectOf(cause: (typeof HOLD_CAUSES)[number], body: string) {
  const stage = cause === "merge_approval" || cause === "unchecked_approval" ? "review" : "plan";
  const question = cause === "choice" ? { text: "Which?", options, recommended: 0 } : undefined;
  const before: Event[] = [
    { type: "moved", to: stage, reason: "" },
    { type: "moved", to: "hitl", reason: "", hold: { cause, key: "key", detail: "", question } },
  ];
  const held = preview(fold([]), before);
  const { place, pass } = preview(held, applyComments(held, [{ id: 1, author: "maintainer", body, early: false }]));
  return place === "hitl" ? "stays" : (pass.responses.key?.kind ?? place);
}

test.each([
  // The hold, then the effect of a reply, /resume, /steer and /approve.
  ["choice", "reply", "proceed", "stays", "stays"],
  ["answer", "reply", "proceed", "reply", "stays"],
  ["plan_approval", "reply", "stays", "reply", "approval"],
  ["merge_approval", "stays", "stays", "implement", "approval"],
  ["unchecked_approval", "stays", "review", "implement", "approval"],
  ["protected_approval", "stays", "stays", "reply", "approval"],
  ["text_approval", "stays", "stays", "stays", "approval"],
  ["failure", "stays", "proceed", "reply", "stays"],
  ["cap", "stays", "proceed", "reply", "stays"],
  ["abort", "stays", "proceed", "reply", "stays"],
  ["child", "stays", "proceed", "stays", "stays"],
  ["person", "stays", "proceed", "reply", "stays"],
] as const)("in %s, comments have the effects %s, %s, %s and %s", (cause, ...effects) => {
  const bodies = ["Neither of those", "/resume", "/steer Be brief", "/approve"];
  expect(bodies.map((body) => effectOf(cause, body))).toEqual(effects);
});

describe.each(HOLD_CAUSES)("in %s", (cause) => {
  const bodies = { choose: "/choose B", reply: "Neither of those", steer: "/steer Be brief", redo: "/redo plan" };
  test.each(actionsFor({ for: cause }) ?? [])("the button %s ends the hold", (action) => {
    expect(effectOf(cause, bodies[action] ?? `/${action}`)).not.toBe("stays");
  });
});

test("the inbox offers what it was released with", () => {
  const offered = Object.keys(CAUSES).map((cause) => [cause, actionsFor({ for: cause as Cause })?.join(" ")]);
  expect(Object.fromEntries(offered)).toMatchObject({
    choice: "choose reply",
    answer: "reply resume",
    author: "reply",
    plan_approval: "approve reply",
    merge_approval: "approve steer",
    unchecked_approval: "approve resume steer",
    protected_approval: "approve steer",
    text_approval: "approve",
    failure: "resume steer redo",
    cap: "resume steer redo",
    abort: "resume steer redo",
    person: "resume steer redo",
    child: "resume",
    paused: "resume",
    merge: "",
    setup: "",
    checks: undefined,
  });
});
