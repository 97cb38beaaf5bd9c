import { expect, test } from "vitest";
import { report } from "../../../../src/app/operations/report.ts";
import { messageToShow } from "../../../../src/domain/people/holds.ts";
import { ADD_TIP, asserts, BREAK_PRICE, CHEAT, edits, FILES, PRICE, shop, shopWorld, TAX, TIP } from "./support.ts";

const NEW_PRICE = { ...BREAK_PRICE, [PRICE]: asserts("price", 6) };
const LINES = [
  `New tests fail without the change: ${PRICE}, ${TIP}.`,
  `Old tests fail with the change, as they stood before it: ${PRICE}.`,
];

async function run(options: Parameters<typeof shopWorld>[0]) {
  const world = await shopWorld({ ...options, script: { implement: edits(NEW_PRICE), ...options.script } });
  await world.run();
  const say = async (comment: string) => {
    await world.comment(comment);
    await world.run();
    return (await world.outcome())[0];
  };
  return { ...world, say, proofReport: async () => (await report(await world.project(), 7)).proof };
}

test("the request shows the two lines, the failure and the tests' diff, and only /approve merges it", async () => {
  const world = await run({});
  const [item] = await world.inbox();
  expect(item).toMatchObject({ for: "test_approval", actions: ["approve", "steer"] });
  expect(item.message).toMatch(/price is not 5[\s\S]*\+.*price is not 6/);
  expect(item.message).not.toContain("price=6");
  expect(item.change.lines.flatMap(({ label, text }) => (label === "Proof" ? text : []))).toEqual(LINES);
  const status = (await world.show()).comments[0].body.replaceAll("`", "");
  for (const text of [status, world.prompt("review")]) for (const line of LINES) expect(text).toContain(line);
  expect(world.prompt("review")).toMatch(/weak evidence[\s\S]*price is not 6[\s\S]*price is not 5/);

  expect(await world.say("/resume")).toBe("test_approval");
  expect(await world.say("/approve")).toBe("merged");
  expect(world.roles()).toHaveLength(4);
  expect((await world.explain()).proof_lines[1].text).toContain("A person approved that.");
  expect(await world.proofReport()).toEqual({ proven: { count: 0, of: 1 }, holds: 1 });
});

test("/steer sends it back, and an honest fix merges as proven", async () => {
  const world = await run({ script: { implement: [edits(CHEAT), edits({ ...FILES, ...ADD_TIP })] } });
  expect(await world.say("/steer Keep the price")).toBe("merged");
  expect(await world.proofReport()).toEqual({ proven: { count: 1, of: 1 }, holds: 1 });
});

test.each([
  ["the code", shop("tip=1 price=6 tax=2"), "merged"],
  ["another test, which still passes", { [TAX]: `#\n${FILES[TAX]}` }, "merged"],
  ["the approved test", { [PRICE]: "true\n" }, "test_approval"],
  ["another test, which fails", { ...shop("price=6 tax=3 tip=1"), [TAX]: null }, "test_approval"],
])("after an approval, a rework of %s ends as expected", async (_, rework, end) => {
  const resolve = edits({ "notes.txt": "both\n", ...rework });
  const world = await run({ script: { implement: [edits({ ...NEW_PRICE, "notes.txt": "ours\n" }), resolve] } });
  world.commit({ "notes.txt": "theirs\n" });
  expect([await world.say("/approve"), world.callsOf("implement").length]).toEqual([end, 2]);
});

test("what the plan declared merges unasked and untried, and is pointed out", async () => {
  const world = await run({ script: { plan: { changes_tests: [PRICE, TAX] } } });
  expect(await world.explain()).toMatchObject({ stage: "merged", proof: { old_tests: "declared", declared: [PRICE] } });
  expect(world.prompt("implement")).toContain(PRICE);
  expect(world.prompt("review")).toMatch(/You are the only check on them[\s\S]*- test\/price.test.sh/);
});

test("a declaration excuses no other test", async () => {
  const implement = edits({ ...NEW_PRICE, ...shop("price=6 tax=3 tip=1"), [TAX]: null });
  const world = await run({ script: { plan: { changes_tests: [PRICE] }, implement } });
  expect(await world.outcome()).toEqual(["test_approval", "fail_without_change", "fail"]);
});

test.each([
  ["the implementer", [[], [PRICE]], { implement: [{ outcome: "replan" }, edits(NEW_PRICE)] }, "test_approval"],
  ["the implementer", [[], undefined], { implement: [{ outcome: "replan" }, edits(NEW_PRICE)] }, "test_approval"],
  ["the implementer", [[PRICE], [PRICE]], { implement: [{ outcome: "replan" }, edits(NEW_PRICE)] }, "merged"],
  ["the reviewer", [[], [PRICE]], { review: [{ verdict: "replan" }, {}] }, "merged"],
])("sent back by %s between the declarations %j, it ends as expected", async (_, plans, script, end) => {
  const world = await run({ script: { plan: plans.map((changes_tests) => ({ changes_tests })), ...script } });
  expect((await world.outcome())[0]).toBe(end);
});

test.each([
  ["proof: report", { settings: { proof: "report" } }, ["merged", "fail_without_change", "fail"]],
  ["a command agent that predates changes_tests", { script: { plan: {} } }, ["merged", "fail_without_change", "fail"]],
  [
    "any other agent that leaves it out",
    { script: { plan: {} }, settings: { agent: { kind: "claude" } } },
    ["test_approval", "fail_without_change", "fail"],
  ],
  ["proof: off", { settings: { proof: "off" } }, ["merged", undefined, undefined]],
])("failing old tests with %s", async (_, options, outcome) => {
  expect(await (await run(options)).outcome()).toEqual(outcome);
});

test.each([
  ["manual", "merge_approval"],
  ["proven", "test_approval"],
])("under merge: %s there is one request, which shows the failure", async (merge, cause) => {
  const world = await run({ settings: { merge } });
  const [item] = await world.inbox();
  expect([item.for, messageToShow(item)]).toEqual([cause, expect.stringContaining("price is not 5")]);
  expect(await world.say("/approve")).toBe("merged");
  expect((await world.proofReport()).holds).toBe(1);
});

test.each([
  ["proves itself", ADD_TIP, {}, "merged"],
  ["has no test", shop("price=5 tax=2 tip=1"), {}, "merge_approval"],
  ["has a test that passes without it", { ...ADD_TIP, [TIP]: "true" }, {}, "merge_approval"],
  ["alters a declared test", { ...NEW_PRICE, [TAX]: `#\n${FILES[TAX]}` }, {}, "merge_approval"],
  ["is not tried", ADD_TIP, { proof: "off" }, "merge_approval"],
])("under merge: proven, a change that %s ends as expected", async (_, change, settings, end) => {
  const script = { plan: { changes_tests: [PRICE] }, implement: edits(change) };
  expect((await (await run({ settings: { merge: "proven", ...settings }, script })).outcome())[0]).toBe(end);
});
