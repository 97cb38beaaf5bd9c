import { countRequests, withGitHub } from "./github-rig.ts";
import type { Scenario } from "./scenario.ts";

export const waiting: Scenario = {
  name: "waiting",
  about: "A GitHub repository with 500 issues that wait for people, one in ten with a comment",
  run: () =>
    withGitHub(0, async (rig) => {
      const { maintainer, outsider } = rig.github;
      for (let number = 1; number <= 500; number++) {
        await maintainer.file({
          title: `Issue ${number}`,
          labels: [number % 3 ? "hydraflow-hitl" : "hydraflow-parked"],
        });
        if (number % 10 === 0) await outsider.comment(number, "Any news?");
      }
      rig.start();
      const start = countRequests("counted requests to start", await rig.settle());
      const idle = countRequests("counted requests in 10 polls", await rig.take(10), 0);
      await rig.stop();
      rig.start();
      return [start, idle, countRequests("counted requests to start again", await rig.settle())];
    }),
};
