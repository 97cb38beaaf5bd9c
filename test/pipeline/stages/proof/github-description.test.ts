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
