import { expect, test } from "vitest";
import { createWorld } from "../../support/in-process/world.ts";

const CHILDREN = [
  { title: "Use the table", body: "Read from it.", depends_on: [1] },
  { title: "Add the table", body: "Create it." },
];

function splitting(child: (number: number) => object = () => ({}), sub_issues: object[] = CHILDREN) {
  return ({ issue }) => (issue.number === 1 ? { outcome: "split", sub_issues } : child(issue.number));
}

test("children are filed once, wait for their siblings, know the brief, and close their parent", async () => {
  const world = await createWorld({ script: { triage: { clarity_score: 2 }, plan: splitting() } });
  await world.file("Store orders");
  await world.run();
  await world.run();

  const later = world.calls.filter(({ issue }) => issue.number > 1).map(({ issue, role }) => `${issue.number} ${role}`);
  expect(later).toEqual(["3 plan", "3 implement", "3 review", "2 plan", "2 implement", "2 review"]);
  expect(world.prompt("plan", 2)).toContain("People want their data out of the product.");
  expect(await world.statuses()).toMatchObject([
    { state: "closed", labels: ["hydraflow-fixed"] },
    { title: "Use the table", stage: "merged", labels: expect.arrayContaining(["hydraflow-epic-child"]) },
    { title: "Add the table", stage: "merged" },
  ]);
  expect(await world.lastComment()).toContain("- [x] #2 Use the table\n- [x] #3 Add the table");
});

test("a child that is closed unfinished asks a person, who can let the rest go on", async () => {
  const plan = splitting((number) => (number === 3 ? { outcome: "nothing_to_do" } : {}));
  const world = await createWorld({ script: { plan } });
  await world.file();
  await world.run();
  expect(await world.status()).toMatchObject({ stage: "hitl", waiting: { for: "child" } });
  expect(await world.status(2)).toMatchObject({ stage: "plan", waiting: { for: "dependency" } });

  await world.comment("/resume");
  await world.run();
  expect([await world.stage(1), await world.stage(2)]).toEqual(["merged", "merged"]);
});

test.each([
  ["a cycle", [CHILDREN[0], { title: "Other", depends_on: [0] }]],
  ["a bad index", [CHILDREN[1], { title: "Other", depends_on: [2] }]],
  ["one child", [CHILDREN[1]]],
])("a split with %s is an invalid answer, and files nothing", async (_what, children) => {
  const world = await createWorld({
    script: { plan: splitting(undefined, children) },
    settings: { max_issue_attempts: 1 },
  });
  await world.file();
  await world.run();

  expect(await world.statuses()).toMatchObject([{ stage: "hitl", waiting: { for: "failure" } }]);
});

test("a child does not split again", async () => {
  const world = await createWorld({
    script: { plan: { outcome: "split", sub_issues: CHILDREN } },
    settings: { max_issue_attempts: 1 },
  });
  await world.file();
  await world.run();

  expect((await world.statuses()).map((row) => row.stage)).toEqual(["epic", "plan", "hitl"]);
});
