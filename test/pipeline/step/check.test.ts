import { accessSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Event } from "../../../src/domain/journal/events.ts";
import { fold, preview } from "../../../src/domain/journal/fold.ts";
import { CheckSlots } from "../../../src/pipeline/checks/slots.ts";
import { check } from "../../../src/pipeline/step/check.ts";
import type { StepContext } from "../../../src/pipeline/step/context.ts";
import { ModelStore } from "../../simulation/model-store.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";

/** Checks one commit under each of these settings in turn, and counts the checks that really ran. */
async function checksRun(earlier: Event[], ...allSettings: object[]) {
  let [state, runs] = [preview(fold([]), earlier), 0];
  for (const settings of allSettings) {
    const step = {
      state,
      pipeline: {
        ...{ settings, clock: Date, checkSlots: new CheckSlots(() => 1) },
        store: new ModelStore(),
        repository: { mergeBase: async () => "b" },
      },
      branches: { base: "main" },
      signal: new AbortController().signal,
      releaseSlot: () => {},
      heads: async () => ({ base: "b" }),
      append: async (event) => (state = preview(state, [event])),
      assertCurrent: () => {},
      workspace: { check: async () => ++runs && { command: "check_command", passed: true } },
    } as unknown as StepContext;
    expect(await check(step, { commit: "c" })).toBeUndefined();
  }
  return runs;
}

const NPM = { check_command: "npm test" };

test("a pass is relied on for as long as both commands stay the same", async () => {
  expect(await checksRun([], NPM, NPM)).toBe(1);
  expect(await checksRun([], NPM, { check_command: "make" })).toBe(2);
  expect(await checksRun([], NPM, { ...NPM, setup_command: "npm ci" })).toBe(2);
});

test("a pass that format 1 recorded, in the agent's used folder, is repeated", async () => {
  expect(await checksRun([{ type: "checked", command: "npm test", commit: "c", passed: true }], NPM)).toBe(1);
});

test("a check_command that the journal redacts is run once on the change and once on a moved remote base", async () => {
  const { world } = await onGitHub({ settings: { check_command: "true AKIAIOSFODNN7EXAMPLE" } });
  world.script.review = () => void world.commit({ "other.txt": "moved\n" });
  await world.file();
  await world.run();

  const { stage, story } = await world.explain();
  expect(stage).toBe("merged");
  expect(story.map(({ text }) => text).filter((text) => text.startsWith("The check"))).toEqual([
    expect.stringMatching(/passed on \w+\.$/),
    expect.stringMatching(/passed on \w+ merged with the moved base/),
  ]);
  expect(world.prompt("review")).toContain("This command passed on the change");
});

test("a commit that a person has pushed is checked before a review is paid for", async () => {
  const world = await createWorld({ settings: { check_command: "! grep -s broken more.txt" } });
  world.script.review = [() => void world.push("hydraflow/issue-1", { "more.txt": "broken\n" }), {}];
  world.script.implement = [{}, ({ write }) => write("more.txt", "mended\n")];
  await world.file();
  await world.run();

  expect(world.roles().slice(2)).toEqual(["implement", "review", "implement", "review"]);
  expect(world.read("more.txt")).toBe("mended\n");
});

test("/pause during a check shows as paused, with no activity, and /resume needs no new run", async () => {
  const world = await createGitWorld();
  const [started, allowed] = [join(world.folder, "started"), join(world.folder, "allowed")];
  world.configure({ check_command: `test -e ${allowed} || { touch ${started} ${allowed}; sleep 600; }` });
  await world.file();
  const running = world.start();
  await world.until(() => accessSync(started));
  expect(await world.status()).toMatchObject({ activity: { what: "check" } });

  await world.comment("/pause");
  await world.until(async () => expect((await world.status()).waiting).not.toBeNull());
  expect(await world.status()).toMatchObject({ activity: null, waiting: { for: "paused" } });

  await world.comment("/resume");
  await world.until(async () => expect(await world.stage()).toBe("merged"));
  await running.stop();
  expect(world.roles()).toEqual(["triage", "plan", "implement", "review"]);
});

test("stopping during a check leaves no activity in the journal", async () => {
  const world = await createGitWorld();
  const started = join(world.folder, "started");
  world.configure({ check_command: `touch ${started}; sleep 600` });
  await world.file();
  const running = world.start();
  await world.until(() => accessSync(started));
  await running.stop();

  const { store, name: repo } = await world.project();
  expect(await store.journals.summary({ repo, number: 1 })).toMatchObject({ stage: "implement", activity: null });
});
