import { countRequests, type Rig, withGitHub } from "./github-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

/** Counts until the issue is closed and all is quiet, so the clean-up after the merge is included. */
async function measureIssue(rig: Rig, which: string): Promise<Measurement[]> {
  const { maintainer, state, setCheckRun } = rig.github;
  const number = await maintainer.file({ title: "Add a file" });
  await rig.settle();
  await maintainer.label(number, "hydraflow-find");

  await rig.until("the pull request", () => state.issues.length > number);
  const { pull } = state.pull(number + 1);
  await rig.until("a look at the pending check", () => rig.hasSeen(`/commits/${pull.head}/check-runs`));
  const requests = await rig.take(3);
  if (pull.merged) throw new Error("It was merged while its check was pending.");
  setCheckRun(pull.head, "test", "success");
  const isFixed = () => state.issue(number).labels.some(({ name }) => name === "hydraflow-fixed");
  await rig.until("the merge", () => pull.merged && isFixed());
  requests.push(...(await rig.settle()));

  return [
    countRequests(`counted requests, ${which}`, requests, 45),
    { what: `writes, ${which}`, value: requests.filter(({ write }) => write).length, atMost: 18 },
  ];
}

export function measureClearIssues(agentSeconds: number) {
  return withGitHub(agentSeconds, async (rig) => {
    const { onPush, setCheckRun } = rig.github;
    onPush(({ branch, commit }) => branch !== "main" && setCheckRun(commit, "test", "in_progress"));
    rig.start();
    await rig.settle();
    // The first also pays for what is done once, such as colouring the labels.
    return [...(await measureIssue(rig, "the first issue")), ...(await measureIssue(rig, "the next issue"))];
  });
}

export const clearIssue: Scenario = {
  name: "clear-issue",
  about: "A clear issue on GitHub from label to merge, with instant agents and one check, pending and then green",
  run: () => measureClearIssues(0),
};
