import { join } from "node:path";
import { expect, test } from "vitest";
import { filesWithSecrets } from "../../src/domain/secrets.ts";
import { sharedDrafts } from "../../src/workspace/shared-drafts.ts";
import { scratchRepository } from "../support/git.ts";

test("a secret is found in a draft's history though a later commit removes it", async () => {
  const { root, git, commit } = scratchRepository({ "README.md": "# Shop\n" });
  const base = git("rev-parse", "HEAD");
  commit({ "config.txt": "invented-secret\n" });
  commit({ "config.txt": "nothing\n" });

  const drafts = sharedDrafts(join(root, ".git"), async () => ({ url: root }));
  const patches = await drafts.patches(base, git("rev-parse", "HEAD"));
  expect(filesWithSecrets(patches, ["invented-secret"])).toEqual(["config.txt"]);
});
