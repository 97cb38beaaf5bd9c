import { startGitHub } from "./github/index.ts";
import type { Call } from "./scripted-agent.ts";
import { createWorld, type WorldOptions } from "./world.ts";

/** The built command on the GitHub stand-in. `check_command` passes unless the test says otherwise. */
export async function onGitHub({ settings, ...rest }: WorldOptions = {}) {
  const github = await startGitHub();
  const world = await createWorld({ remote: github, settings: { check_command: "true", ...settings }, ...rest });
  return { github, world, ...firstIssue(github, world) };
}

/** Short ways to file the first issue, and to see it as GitHub does. */
export function firstIssue(github: Awaited<ReturnType<typeof startGitHub>>, world: { calls: Call[] }) {
  const issue = (number = 1) => github.state.issue(number);
  return {
    file: () => github.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] }),
    labels: (number = 1) => issue(number).labels.map((label) => label.name),
    comments: (number = 1) => issue(number).comments.map((comment) => comment.body),
    head: async () => github.state.branches.get("hydraflow/issue-1") as string,
    merged: () => github.state.pulls().some(({ state }) => state === "closed") && issue().state === "closed",
    prompts: () => world.calls.map((call) => call.prompt).join("\n"),
    /** Calls `hook` with each commit that the pipeline pushes to the first issue's branch. */
    onBranchPush: (hook: (commit: string) => unknown) =>
      github.onPush(({ branch, commit, by }) => branch === "hydraflow/issue-1" && by !== "maintainer" && hook(commit)),
  };
}
