import { expect, test } from "vitest";
import { onGitHub } from "../../../support/in-process/github-world.ts";
import { ADD_TIP, CHEAT, edits, FILES, PRICE, TIP } from "./support.ts";

test("the pull request's two lines follow a rework, and a person's edit stays", async () => {
  const script = { plan: { changes_tests: [] }, implement: [edits(CHEAT), edits({ ...FILES, ...ADD_TIP })] };
  const { github, world } = await onGitHub({ files: FILES, script, settings: { check_command: "sh check.sh" } });
  const { maintainer, state } = github;
  await maintainer.label(await maintainer.file({ title: "Add a tip" }), "hydraflow-find");
  await world.run();
  const pull = state.pull(2);
  expect(pull.body).toContain(`- New tests fail without the change: \`${TIP}\`.\n- Old tests fail`);
  expect(pull.body).toContain(PRICE);

  state.edit(pull, "maintainer", { body: `Mind the price.\n\n${pull.body}`.replaceAll("\n", "\r\n") });
  await maintainer.comment(1, "/steer Keep the price");
  await world.run();
  expect([await world.stage(), pull.body.match(/Mind the price|Old tests \w+ \w+/g)]).toEqual([
    "merged",
    ["Mind the price", "Old tests are untouched"],
  ]);
});

test("under merge: manual an approving review answers the one request, failing old tests and all", async () => {
  const script = { plan: { changes_tests: [] }, implement: edits(CHEAT) };
  const settings = { check_command: "sh check.sh", merge: "manual" };
  const { github, world } = await onGitHub({ files: FILES, script, settings });
  await github.maintainer.label(await github.maintainer.file({ title: "Add a tip" }), "hydraflow-find");
  await world.run();
  expect(await world.lastComment()).toContain("price is not 5");
  await github.maintainer.review(2, { state: "approved" });
  await world.run();
  expect(await world.stage()).toBe("merged");
});
