import { join } from "node:path";
import { settingsSchema } from "../../../src/domain/settings.ts";
import { createLocalForge } from "../../../src/forge/local/forge.ts";
import { readCommitter } from "../../../src/git/commit.ts";
import { Mirror } from "../../../src/git/mirror.ts";
import type { Database } from "../../../src/store/database.ts";
import { scratchDatabase } from "../../store/scratch.ts";
import { type Files, runGit, scratchFolder, scratchRepository } from "../../support/git.ts";

export async function localFixture() {
  const base = "release/trunk";
  const user = scratchRepository({ "README.md": "# Scratch\n", ".gitignore": "*.local\n" }, base);
  const mirror = join(scratchFolder(), "mirror.git");
  user.git("clone", "--quiet", "--bare", "--no-hardlinks", ".", mirror);
  const database = await scratchDatabase();
  const time = { now: 1_800_000_000_000 };
  const clock = { now: () => time.now, after: () => () => {} };
  const open = (options: { database?: Database; repo?: string } = {}) =>
    createLocalForge({
      database,
      repo: "shop",
      checkout: user.root,
      mirror: new Mirror(mirror),
      base: async () => base,
      committer: () => readCommitter(user.root, settingsSchema.parse({}), {}),
      clock,
      ...options,
    });
  const sync = () => runGit(mirror, "fetch", "--quiet", user.root, "+refs/heads/*:refs/heads/*");

  function push(branch: string, files: Files) {
    user.git("switch", "--quiet", ...(user.git("branch", "--list", branch) ? [] : ["--create"]), branch);
    user.write(files);
    user.git("add", "--force", ...Object.keys(files));
    const commit = user.commit();
    user.git("switch", "--quiet", base);
    sync();
    return commit;
  }

  return { forge: open(), base, push, inspect: user.git, user, mirror, database, time, open, sync };
}
