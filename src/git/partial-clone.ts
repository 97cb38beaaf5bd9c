import { rm } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "../domain/text/shell.ts";
import type { Revision } from "../ports/workspace.ts";
import { git, gitLine, QUIET_GIT, readConfig } from "./git.ts";
import { commonAncestor } from "./history.ts";
import { type Mirror, UNCONFIGURED } from "./mirror.ts";
import type { Source } from "./source.ts";

const REMOTE = "checkout";

/**
 * A partial clone cannot serve all its history, so its mirror is partial too: git fetches a file from the checkout when
 * it is needed, and the checkout from its own origin. Returns the remote to fetch from, or nothing for a whole clone.
 */
export async function followPartialClone(
  mirror: Mirror,
  checkout: string,
  base: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const found = await readConfig("^remote\\..*\\.(promisor|partialclonefilter)$|^extensions\\.partialclone$", {
    cwd: checkout,
  });
  if (found.every(([, value]) => value === "false")) return undefined;
  const treeless = found.some(([, value]) => value.includes("tree:"));
  const settings = {
    url: checkout,
    uploadpack: uploadPack(),
    partialclonefilter: treeless ? "tree:0" : "blob:none",
    promisor: "true",
  };
  await rm(join(mirror.path, "config.lock"), { force: true });
  for (const [key, value] of Object.entries(settings)) await mirror.git(["config", `remote.${REMOTE}.${key}`, value]);
  // Prefetch with one diff. Otherwise a sparse checkout would fetch each missing file separately when the mirror asks.
  const empty = await gitLine(["hash-object", "-t", "tree", "--stdin"], { cwd: checkout });
  await git(["diff-tree", "-r", "--shortstat", empty, `refs/heads/${base}`], { cwd: checkout, signal });
  return REMOTE;
}

/** A workspace's own git can fetch nothing, so the files that a diff against the base reads are fetched for it. */
export async function fetchMissingFiles(
  { mirror, promisor }: Source,
  { commit, base }: Revision,
  signal?: AbortSignal,
): Promise<void> {
  if (commit === base || !promisor) return;
  for (const other of new Set([base, (await commonAncestor(mirror, commit, base)) ?? base])) {
    await mirror.git(["diff-tree", "-r", "--shortstat", other, commit], { signal });
  }
}

/** The checkout needs the user's settings to reach its origin, and the mirror's git has switched those off. */
function uploadPack(): string {
  const restored = Object.keys(UNCONFIGURED).map((name) => {
    const value = process.env[name];
    return value === undefined ? `unset ${name};` : `export ${name}=${quote(value)};`;
  });
  const allowed = `${QUIET_GIT.join(" ")} -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true`;
  return `${restored.join(" ")} GIT_NO_LAZY_FETCH=0 git ${allowed} upload-pack`;
}
