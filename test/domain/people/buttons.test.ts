import { describe, expect, test } from "vitest";
import type { Event } from "../../../src/domain/journal/events.ts";
import { summarise } from "../../../src/domain/journal/summary.ts";
import { HOLD_CAUSES } from "../../../src/domain/journal/values.ts";
import { allButtons } from "../../../src/domain/people/buttons.ts";
import { applyComments, outcomeOf } from "../../../src/domain/people/comments.ts";
import { redoableStages } from "../../../src/domain/people/directives.ts";
import { requestId } from "../../../src/domain/people/requests.ts";
import { WORK_STAGES } from "../../../src/domain/rules/stages.ts";
import { type History, history } from "../../support/history.ts";

const options = ["One", "Two"].map((title) => ({ title, approach: "", tradeoffs: "" }));
const BODIES = { choose: "/choose B", reply: "Neither of those", steer: "/steer Be brief" };

function issueIn(stage: string, wait: string, paused = false) {
  const issue = history();
  issue.move(stage);
  if (paused) say(issue, "/pause");
  const question = wait === "choice" ? { text: "Which?", options, recommended: 0 } : undefined;
  if (wait === "parked") issue.move("parked");
  else if (wait !== "nothing") issue.move("hitl", { hold: { cause: wait, key: "key", detail: "", question } });
  return issue;
}

/** The comments are read together. Returns what came of each. */
function say(issue: History, ...bodies: string[]) {
  const remarks = bodies.map((body, index) => ({
    id: issue.entries.length + index,
    author: "maintainer",
    body,
    early: false,
  }));
  issue.add(...applyComments(issue.state(), remarks));
  return remarks.map(({ id }) => outcomeOf(issue.entries, id));
}

test.each([...HOLD_CAUSES, "parked", "nothing"])(
  "no button is refused, in any stage, paused or not, that waits for %s",
  (wait) => {
    for (const stage of WORK_STAGES) {
      for (const paused of [false, true]) {
        const state = issueIn(stage, wait, paused).state();
        const bodies = allButtons(state, summarise(state).waiting?.for).flatMap(({ action }) =>
          action === "redo" ? redoableStages(state).map((to) => `/redo ${to}`) : (BODIES[action] ?? `/${action}`),
        );
        expect(bodies).not.toEqual([]);
        for (const body of bodies) {
          expect(say(issueIn(stage, wait, paused), body), `${body} in ${stage}, paused: ${paused}`).toEqual([
            { state: "done" },
          ]);
        }
      }
    }
  },
);

test("a finished issue has no buttons and no request", () => {
  const issue = issueIn("review", "nothing", true);
  issue.move("closed");
  expect([allButtons(issue.state(), undefined), requestId(issue.state())]).toEqual([[], null]);
});

describe("the outcome of a comment", () => {
  const refused = (words: string) => ({ state: "refused", reason: expect.stringContaining(words) });

  test.each([
    ["failure", ["/redo review"], [refused("as far as plan")]],
    ["failure", ["/approve"], [refused("Nothing was waiting for approval")]],
    ["failure", ["Try again"], [refused("only a note")]],
    ["plan_approval", ["/approve", "No, wait"], [refused("later comment"), { state: "done" }]],
    ["answer", ["Postgres", "/abort"], [refused("only a note"), { state: "done" }]],
  ])("in %s, of %j", (wait, bodies, outcomes) => {
    expect(say(issueIn("plan", wait), ...bodies)).toEqual(outcomes);
  });

  test("is waiting until it is read, and refused if its author is not trusted", () => {
    const issue = issueIn("plan", "answer");
    expect(outcomeOf(issue.entries, 77)).toEqual({ state: "waiting" });
    issue.add({ type: "ignored", id: 77 } satisfies Event);
    expect(outcomeOf(issue.entries, 77)).toEqual(refused("not trusted"));
  });
});

test("each pause and each stop is another request, and a note leaves the request as it is", () => {
  const issue = issueIn("plan", "nothing");
  const after = (body: string) => {
    say(issue, body);
    return requestId(issue.state());
  };
  const ids = [after("/pause"), after("/abort"), after("/resume") ?? after("/pause"), after("/abort")];
  expect(new Set([null, ...ids]).size).toBe(5);
  expect(after("Just so you know.")).toBe(ids.at(-1));
});
