import { countRequests, withGitHub } from "./github-rig.ts";
import type { Scenario } from "./scenario.ts";

export const idle: Scenario = {
  name: "idle",
  about: "A GitHub repository with nothing to do",
  run: () =>
    withGitHub(0, async (rig) => {
      await rig.github.maintainer.file({ title: "Not for the pipeline" });
      rig.start();
      return [
        countRequests("counted requests to start", await rig.settle()),
        countRequests("counted requests in 10 polls", await rig.take(10), 0),
      ];
    }),
};
