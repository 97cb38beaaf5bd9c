import { expect, test } from "vitest";
import { onGitHub } from "../../support/in-process/github-world.ts";

test("with the Actions token, and the App's secrets empty, a clear issue runs from label to merge", async () => {
  const { github, addWorld, file, merged } = await onGitHub();
  const unset = { HYDRAFLOW_TOKEN: "", HYDRAFLOW_APP_ID: "", HYDRAFLOW_APP_KEY: "" };
  const env = { ...unset, GITHUB_TOKEN: github.createActionsToken() };
  const world = await addWorld({ env, settings: { check_command: "true" } });
  await file();
  await world.run();

  expect(merged()).toBe(true);
  expect(github.state.pull(2).pull.merged?.by).toBe("github-actions[bot]");
});
