import { type MergeMethod, settingsSchema } from "../../src/domain/settings.ts";
import { createLocalForge } from "../../src/forge/local/forge.ts";
import { readCommitter } from "../../src/git/commit.ts";
import { Mirror } from "../../src/git/mirror.ts";
import { scratchDatabase } from "../store/scratch.ts";
import { branchesFor, type fixture } from "../workspace/fixture.ts";

/** Pushes the commit as issue 1's branch, and has the local forge merge it. */
export async function land(
  { user, mirror, repository }: Awaited<ReturnType<typeof fixture>>,
  head: string,
  { method, settings = {} }: { method?: MergeMethod; settings?: object } = {},
) {
  const forge = createLocalForge({
    database: await scratchDatabase(),
    repo: "shop",
    checkout: user.root,
    mirror: new Mirror(mirror),
    base: async () => "main",
    committer: () => readCommitter(user.root, settingsSchema.parse(settings), {}),
    clock: { now: Date.now, after: () => () => {} },
  });
  const { base, branch } = await repository.fetch(branchesFor(1));
  await repository.push(branchesFor(1), head, branch);
  const text = { title: "Change", message: "Why." };
  const { number } = await forge.ensurePullRequest(branchesFor(1), { title: text.title, body: "" });
  return forge.merge({ ...text, pullRequest: number, head, base, baseBranch: "main", method, deadline: Infinity });
}
