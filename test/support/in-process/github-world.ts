import { startGitHub } from "../github/index.ts";
import { firstIssue } from "../github-world.ts";
import { VirtualClock } from "./clock.ts";
import { hostedModel, LongIdGit } from "./hosted-git.ts";
import { createWorld, type WorldOptions } from "./world.ts";

/** A world for rules on the GitHub stand-in, through the real adapter. `check_command` passes unless the test says otherwise. */
export async function onGitHub({ settings, files, ...rest }: WorldOptions = {}) {
  const [clock, git] = [new VirtualClock(), new LongIdGit()];
  const github = await startGitHub({ files, now: clock.now, git: hostedModel(git) });
  git.onPush = () => github.state.noticePushes("pipeline");
  /** Another installation on the same repository. */
  const addWorld = (options: WorldOptions) => createWorld({ remote: github, clock, ...options }, git);
  const world = await addWorld({ settings: { check_command: "true", ...settings }, ...rest });
  return { github, world, addWorld, ...firstIssue(github, world) };
}
