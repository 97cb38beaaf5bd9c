import { expect, test } from "vitest";
import { createWorld } from "../../support/in-process/world.ts";

/** The role's first run ends with this answer just after the comment is written, before any poll has seen it. */
async function justBeforeTheEnd(role: string, answer: object, comment: string) {
  const world = await createWorld();
  world.script[role] = [() => world.comment(comment).then(() => answer), {}];
  await world.file();
  await world.run();
  return world;
}

test("/steer at the very end of a review is built and reviewed before the merge", async () => {
  const world = await justBeforeTheEnd("review", {}, "/steer Use tabs.");

  expect(world.roles()).toEqual(["triage", "plan", "implement", "review", "implement", "review"]);
  for (const role of ["implement", "review"]) expect(world.prompt(role)).toContain("Use tabs.");
  expect(world.read("issue-1.txt")).toBe("attempt 1\n");
});

test.each([
  ["triage", { verdict: "close" }, "/steer It is not done yet."],
  ["triage", { verdict: "park" }, "It is not done yet."],
  ["plan", { outcome: "nothing_to_do" }, "/steer It is not done yet."],
  ["plan", { outcome: "nothing_to_do" }, "It is not done yet."],
  ["plan", { outcome: "split", sub_issues: [{ title: "One" }, { title: "Two" }] }, "/steer It is not done yet."],
])("a %s run that answers %j runs again with a late %j", async (role, answer, comment) => {
  const world = await justBeforeTheEnd(role, answer, comment);

  expect(world.callsOf(role)).toHaveLength(2);
  expect(world.prompt(role)).toContain("It is not done yet.");
  expect(await world.statuses()).toMatchObject([{ stage: "merged" }]);
});

test("/steer just after the approval of a split gets a new plan, since no child would see it", async () => {
  const split = { outcome: "split", sub_issues: [{ title: "One" }, { title: "Two" }] };
  const world = await createWorld({ settings: { plan_approval: "manual" }, script: { plan: split } });
  await world.file();
  await world.run();
  await world.comment("/approve");
  await world.comment("/steer Never touch billing.");
  await world.run();

  expect(world.prompt("plan")).toContain("Never touch billing.");
  expect(await world.statuses()).toMatchObject([{ waiting: { for: "plan_approval" } }]);
});
