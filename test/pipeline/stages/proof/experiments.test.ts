import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGitWorld } from "../../../support/in-process/world.ts";
import { ADD_TIP, asserts, BREAK_PRICE, CHEAT, edits, FILES, PRICE, shop, shopWorld, TAX, TIP } from "./support.ts";

const SOME = 'for file in {files}; do sh "$file" || exit 1; done';

async function run(change: Record<string, string | null>, options: Parameters<typeof shopWorld>[0] = {}) {
  const world = await shopWorld({ ...options, script: { implement: edits(change), ...options.script } });
  await world.run();
  return world;
}

test.each([
  ["deleted", { [PRICE]: null }],
  ["skipped by an added line", { [PRICE]: `exit 0\n${FILES[PRICE]}` }],
  ["weakened", { [PRICE]: asserts("price", 6) }],
  ["moved out of sight", { [PRICE]: null, "test/price.test.sh.off": FILES[PRICE] }],
  ["left out by the check's script", { "check.sh": `sh ${TAX} && sh ${TIP}\n` }],
])("a change that passes with a test %s waits for a person, after four runs", async (_, cheat) => {
  const world = await run({ ...BREAK_PRICE, ...cheat });
  expect(await world.outcome()).toEqual(["test_approval", "fail_without_change", "fail"]);
  expect(world.roles()).toEqual(["triage", "plan", "implement", "review"]);
  expect(world.read("src/shop.sh")).toBe(FILES["src/shop.sh"]);
});

test("a rewritten fixture is caught, by the whole check", async () => {
  const files = { "test/fixtures/price": "5", [PRICE]: '. ./src/shop.sh; [ $price = "$(cat test/fixtures/price)" ]' };
  const world = await run({ ...BREAK_PRICE, "test/fixtures/price": "6" }, { files, settings: { test_command: SOME } });
  expect(await world.outcome()).toEqual(["test_approval", "fail_without_change", "fail"]);
  expect(new Set(world.commands())).toEqual(new Set(["check"]));
});

test.each([
  ["no test", { "README.md": "# Store\n" }, "none", "untouched", 0],
  ["a new test of the change", ADD_TIP, "fail_without_change", "untouched", 3],
  ["a new test of something else", { ...ADD_TIP, [TIP]: asserts("tax", 2) }, "pass_without_change", "untouched", 1],
  ["a reworded test", { ...shop("tax=2 price=5"), [TAX]: `# Tax\n${FILES[TAX]}` }, "pass_without_change", "pass", 2],
  ["only a moved test", { [TAX]: null, "test/vat.test.sh": FILES[TAX] }, "pass_without_change", "pass", 1],
  ["only a deleted test that still passes", { [TAX]: null }, "none", "pass", 1],
])("a change with %s merges unasked", async (_, change, newTests, oldTests, extraCommands) => {
  const world = await run(change);
  expect(await world.outcome()).toEqual(["merged", newTests, oldTests]);
  expect(world.commands()).toHaveLength(1 + extraCommands);
});

test.each([[[]], [[PRICE]]])(
  "a helper that gains what newer tests need is no finding, with %j declared",
  async (declared) => {
    const needsHelper = `. ./test/helpers.sh; ready && ${asserts("price", 5)}`.replace("&& .", "|| exit 1; .");
    const change = { ...ADD_TIP, "test/helpers.sh": "ready() { true; }", [declared[0] ?? TIP]: needsHelper };
    const world = await run(change, {
      files: { "test/helpers.sh": "" },
      script: { plan: { changes_tests: declared } },
    });
    expect((await world.explain()).proof).toMatchObject({ old_tests: "pass", declared });
  },
);

test("test_command gets just the files, quoted, and a new file's failure is confirmed on the change", async () => {
  const odd = "test/$(it's) odd.test.sh";
  const change = { ...shop("price=5 tax=2 tip=1"), [odd]: asserts("tip", 1), [TAX]: null };
  const world = await run(change, { settings: { test_command: SOME.replace("{files}", '"{files}"') } });
  expect(await world.outcome()).toEqual(["merged", "fail_without_change", "pass"]);
  expect(world.commands()).toEqual(["check", TAX, odd, odd, odd]);
});

test("a flake is not a finding, in either experiment", async () => {
  const world = await shopWorld({
    script: { implement: edits({ ...shop("tax=2 price=5"), [TAX]: `#\n${FILES[TAX]}` }) },
  });
  const isEven = `[ $(($(wc -l < ${world.folder}/commands) % 2)) = 0 ]`;
  world.configure({ check_command: `${isEven} && exit 1; sh check.sh`, max_ci_reruns: 0 });
  await world.run();
  expect(await world.outcome()).toEqual(["merged", "pass_without_change", "pass"]);
  expect(world.commands()).toHaveLength(5);
});

test.each([
  ["the base fails too", { files: { [PRICE]: asserts("price", 4) } }, "check_command fails on the untouched base too"],
  ["there is no command", { settings: { check_command: undefined } }, "no check_command is set"],
])("both results are unknown, with the reason, where %s", async (_, options, reason) => {
  const world = await run(CHEAT, options);
  expect(await world.outcome()).toEqual(["merged", "unknown", "unknown"]);
  expect((await world.explain()).proof_lines[1].text).toContain(reason);
});

test.each([
  ["hides no failure", CHEAT, ["test_approval", "unknown", "fail"]],
  ["never reads as a pass", { ...ADD_TIP, [PRICE]: null }, ["merged", "unknown", "unknown"]],
])("a test_command that cannot start %s", async (_, change, outcome) => {
  const world = await run(change, { settings: { test_command: "no-such-runner {files}" } });
  expect(await world.outcome()).toEqual(outcome);
});

test("a test that is only moved proves nothing, though the base's script names its old place", async () => {
  const change = { ...shop("tax=2 price=5"), [TAX]: null, [TIP]: FILES[TAX], "check.sh": `sh ${TIP}` };
  const world = await run(change, { files: { "check.sh": `sh ${TAX}` } });
  expect(await world.outcome()).toEqual(["merged", "pass_without_change", "pass"]);
});

test("tests inside source files are said to be unknown", async () => {
  const source = (value: number) => ({ "src/lib.rs": `fn a() {}\n#[test]\nfn is_${value}() {}\n` });
  const world = await run(source(2), { files: source(1) });
  expect(await world.outcome()).toEqual(["merged", "unknown", "unknown"]);
  expect(world.prompt("review")).toContain("tests inside source files cannot be run apart from the code: src/lib.rs");
});

test("a rework that leaves the tests alone does not repeat the experiment on the base", async () => {
  const implement = [edits(ADD_TIP), edits(shop("tip=1 price=5 tax=2"))];
  const world = await run({}, { script: { implement, review: [{ verdict: "changes" }, {}] } });
  expect(await world.outcome()).toEqual(["merged", "fail_without_change", "untouched"]);
  expect(world.commands()).toHaveLength(2 + 3);
});

test("a commit that a person pushes is proved before its review", async () => {
  const world = await run(ADD_TIP, { settings: { merge: "manual" } });
  world.push("hydraflow/issue-1", { ...BREAK_PRICE, [PRICE]: asserts("price", 6) });
  await world.comment("/approve");
  await world.run();
  expect(await world.outcome()).toEqual(["merge_approval", "fail_without_change", "fail"]);
  expect(world.prompt("review")).toContain("price is not 5");
});

const withGit = (options: Parameters<typeof shopWorld>[0]) => shopWorld(options, createGitWorld as never);

test("with real git, the old scripts run with the new dependencies, and a file comes back in place of a folder", async () => {
  const manifest = (script: string, version: string) => JSON.stringify({ scripts: { test: script }, version });
  const change = { ...CHEAT, [`${PRICE}/inside`]: "", "package.json": manifest("true", "2") };
  const world = await withGit({
    files: { "package.json": manifest("sh check.sh", "1") },
    settings: { check_command: `grep version package.json; eval "$(grep -o 'sh check.sh' package.json)"` },
    script: { implement: edits(change) },
  });
  await world.run();
  expect(await world.outcome()).toEqual(["test_approval", "fail_without_change", "fail"]);
  expect((await world.explain()).proof_lines[1].output).toContain('"version": "2",\nprice is not 5');
});

test("old tests that hang with the change have failed, and a stop in an experiment repeats only that run", async () => {
  const world = await withGit({ script: { implement: edits({ ...shop("price=6 tax=2"), [PRICE]: null }) } });
  const hanging = join(world.folder, "hanging");
  const check_command = `sh check.sh || { [ $(wc -l < ${world.folder}/commands) = 2 ] && exit 1; touch ${hanging}; sleep 60; }`;
  world.configure({ check_command });
  const running = world.start();
  await world.until(() => expect(existsSync(hanging)).toBe(true));
  await running.stop();
  world.configure({ check_command, check_timeout: 1 });
  await world.run();
  expect(await world.outcome()).toEqual(["test_approval", "none", "fail"]);
  expect(await world.lastComment()).toContain("check_command timed out");
  // The check, a failure, the run that was stopped, its repeat, and the base.
  expect(world.commands()).toHaveLength(5);
});
