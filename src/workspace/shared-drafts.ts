import { git } from "../git/git.ts";
import { Mirror } from "../git/mirror.ts";
import { type RemoteAddress, TRANSFER } from "../git/remote.ts";
import type { SharedDrafts } from "../ports/workspace.ts";

/** On refs outside `refs/heads`, which a forge shows nobody and starts no workflow for. The mirror uses the same names. */
export function sharedDrafts(mirror: string, address: RemoteAddress): SharedDrafts {
  const history = new Mirror(mirror);
  const transfer = async (command: readonly string[], refspec: string): Promise<void> => {
    const { url, env } = await address();
    await git([...command, "--quiet", "--", url, refspec], { gitDir: mirror, env, config: TRANSFER });
  };
  return {
    async patches(base: string, commit: string): Promise<string> {
      const format = ["--format=", "--diff-merges=first-parent", "--patch", "--text", "--find-renames"];
      return (await history.git(["log", ...format, `${base}..${commit}`, "--"])).stdout;
    },
    share: (issue, commit) => transfer(["push"], `${commit}:refs/hydraflow/${issue}/${commit}`),
    obtain: (issue) =>
      transfer(["fetch", "--no-tags", "--no-write-fetch-head"], `+refs/hydraflow/${issue}/*:refs/hydraflow/${issue}/*`),
    // Pruning against a pattern that matches nothing here deletes all that it matches there.
    drop: (issue) => transfer(["push", "--prune"], `refs/none/*:refs/hydraflow/${issue}/*`),
  };
}
