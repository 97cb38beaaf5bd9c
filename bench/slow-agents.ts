import { measureClearIssues } from "./clear-issue.ts";
import { POLL_SECONDS } from "./github-rig.ts";
import type { Scenario } from "./scenario.ts";

export const slowAgents: Scenario = {
  name: "slow-agents",
  about: "A clear issue with agents slower than poll_interval, so that the watcher sees each of the pipeline's writes",
  run: () => measureClearIssues(2.5 * POLL_SECONDS),
};
