import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";

test("no run starts on a closed or merged issue that still has a stage label", async () => {
  const world = await createWorld();
  await world.file("Merged");
  await world.run();
  await world.edit({ addLabels: ["hydraflow-ready"] });
  await world.file("Closed");
  await world.close(2);
  await world.run();

  expect(world.calls).toHaveLength(4);
});

test.each([
  ["closes the issue", (world) => world.close(), { state: "closed", labels: ["hydraflow-ready"] }],
  ["relabels it", (world) => world.edit({ addLabels: ["hydraflow-hitl"] }), { labels: ["hydraflow-hitl"] }],
  ["removes its label", (world) => world.edit({ removeLabels: ["hydraflow-ready"] }), { state: "open", labels: [] }],
])(
  "when a person %s during a run, the run stops, its work is kept and nothing merges",
  async (_what, act, expected) => {
    const world = await createWorld();
    world.script.implement = async ({ write, ended }) => {
      write("half.txt", "half done");
      await act(world);
      await ended;
    };
    await world.file();
    await world.run();

    expect(await world.show()).toMatchObject({ ...expected, pull_request: null });
    expect(world.roles()).toEqual(["triage", "plan", "implement"]);
    expect(await world.diff()).toContain("+half done");
  },
);

test("an approval that arrives just as a person closes the issue merges nothing", async () => {
  const world = await createWorld();
  world.script.review = () => world.close();
  await world.file();
  await world.run();

  expect(world.files()).toEqual(["README.md"]);
});

test("of two stage labels with no history, the earlier stage wins", async () => {
  const world = await createWorld({ script: { triage: { verdict: "park" } } });
  await world.file("Two labels", { labels: ["hydraflow-review", "hydraflow-find", "bug"] });
  await world.run();

  expect(world.roles()).toEqual(["triage"]);
  expect((await world.show()).labels.toSorted()).toEqual(["bug", "hydraflow-parked"]);
});

test.each(["hydraflow-ready", "hydraflow-review"])(
  "labelled %s with no plan, it is planned with no helper",
  async (label) => {
    const world = await createWorld();
    await world.file("By hand", { labels: [label] });
    await world.run();

    expect(world.roles()).toEqual(["plan", "implement", "review"]);
    expect(await world.stage()).toBe("merged");
  },
);

test("moving the label out of hitl goes on with fresh attempts, and repeats no finished run", async () => {
  const world = await createWorld({ script: { review: [{ verdict: "?" }, {}] }, settings: { max_issue_attempts: 1 } });
  await world.file();
  await world.run();
  await world.edit({ addLabels: ["hydraflow-review"] });
  await world.run();

  expect(world.roles()).toEqual(["triage", "plan", "implement", "review", "review"]);
  expect(await world.stage()).toBe("merged");
});

test("labels follow label_prefix", async () => {
  const world = await createWorld({ env: { HYDRAFLOW_LABEL_PREFIX: "bot" } });
  await world.file();
  await world.run();

  expect((await world.show()).labels).toEqual(["bot-fixed"]);
});

test.each([
  ["is empty", ""],
  ["is 65,000 characters long", "word ".repeat(13_000)],
  ["has CRLF, a BOM, emoji, NUL and $(…)", "\uFEFFone\r\ntwo 🎉 \0 $(touch pwned) `touch pwned` end"],
])("a body that %s goes through whole, as text", async (_what, body) => {
  const world = await createGitWorld({ settings: { check_command: "test ! -e pwned" } });
  await world.file("$(touch pwned)", { body });
  await world.run();

  expect(await world.show()).toMatchObject({ body, stage: "merged" });
  for (const { prompt } of world.calls) expect(prompt).toContain(body.trim());
  expect(existsSync(join(world.root, "pwned"))).toBe(false);
});
