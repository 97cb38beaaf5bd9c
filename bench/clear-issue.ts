import type { RunControls } from "../test/support/github/workflows.ts";
import { countRequests, type Rig, withGitHub } from "./github-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

/** Counts until the issue is closed and all is quiet, so the clean-up after the merge is included. */
async function measureIssue(rig: Rig, runs: RunControls[], which: string): Promise<Measurement[]> {
  const { maintainer, state } = rig.github;
  const number = await maintainer.file({ title: "Add a file" });
  await rig.settle();
  await maintainer.label(number, "hydraflow-find");

  await rig.until("the pull request", () => state.issues.length > number);
  const { pull } = state.pull(number + 1);
  await rig.until("a look at the pending check", () => rig.hasSeen(`/commits/${pull.head}/check-runs`));
  const requests = await rig.take(3);
  const run = runs.findLast(({ commit }) => commit === pull.head);
  run?.job("lint", "success");
  await rig.until("a look at the green lint", () => rig.hasSeen(`/commits/${pull.head}/check-runs`));
  requests.push(...(await rig.take(3)));
  if (pull.merged) throw new Error("It was merged while its workflow was unfinished.");
  run?.job("test", "success");
  const isFixed = () => state.issue(number).labels.some(({ name }) => name === "hydraflow-fixed");
  await rig.until("the merge", () => pull.merged && isFixed());
  requests.push(...(await rig.settle()));

  return [
    countRequests(`counted requests, ${which}`, requests, 55),
    { what: `writes, ${which}`, value: requests.filter(({ write }) => write).length, atMost: 20 },
  ];
}

export function measureClearIssues(agentSeconds: number) {
  return withGitHub(agentSeconds, async (rig) => {
    const runs: RunControls[] = [];
    rig.github.onPullRequest(["opened", "synchronize"], { jobs: ["lint", "test"] }, (run) =>
      runs.push(run.job("lint", "in_progress")),
    );
    rig.start();
    await rig.settle();
    // The first also pays for what is done once, such as colouring the labels.
    return [
      ...(await measureIssue(rig, runs, "the first issue")),
      ...(await measureIssue(rig, runs, "the next issue")),
    ];
  });
}

export const clearIssue: Scenario = {
  name: "clear-issue",
  about:
    "A clear issue on GitHub from label to merge, with instant agents and a workflow whose `test` needs its `lint`",
  run: () => measureClearIssues(0),
};
