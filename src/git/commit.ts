import { resolve } from "node:path";
import { LastingError, messageOf } from "../domain/errors.ts";
import type { Settings } from "../domain/settings.ts";
import { withTrailers } from "../domain/text/trailers.ts";
import type { Environment } from "../process/environment.ts";
import { expandHome, userHome } from "../process/paths.ts";
import { readConfig } from "./git.ts";
import { contains, treeOf } from "./history.ts";
import type { Mirror } from "./mirror.ts";

export interface Identity {
  name: string;
  email: string;
}

/** Who makes HydraFlow's commits, and how. */
export interface Committer extends Identity {
  signOff?: boolean;
  /** The path of an SSH key. */
  signingKey?: string;
}

export interface NewCommit {
  tree: string;
  parents: readonly string[];
  message: string;
  committer: Committer;
  /** Git's own variables for the author and the dates, where they are not the committer's and now. */
  env?: Readonly<Record<string, string>>;
}

const SIGNING_FAILED = /^git commit-tree failed: .*(sign|key|passphrase)/is;

export const ANONYMOUS: Identity = { name: "HydraFlow", email: "hydraflow@localhost" };

/** The identity from the settings, or else the user's git identity in that checkout. */
export async function readCommitter(checkout: string, settings: Settings, env: Environment): Promise<Committer> {
  const user = new Map(await readConfig("^user\\.(name|email)$", { cwd: checkout }));
  return {
    name: settings.git.name ?? (user.get("user.name")?.trim() || ANONYMOUS.name),
    email: settings.git.email ?? (user.get("user.email")?.trim() || ANONYMOUS.email),
    signOff: settings.git.sign_off,
    signingKey: signingKeyPath(checkout, settings, env),
  };
}

/** Where `git.signing_key` is. A relative path starts at the checkout. */
export function signingKeyPath(checkout: string, { git }: Settings, env: Environment): string | undefined {
  return git.signing_key && resolve(checkout, expandHome(git.signing_key, userHome(env)));
}

/** The `env` under which git commits as that identity. */
export function identityEnvironment({ name, email }: Identity): Record<string, string> {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

/** The trailers that every commit message ends with. */
export function signOffOf({ name, email, signOff }: Committer): string[] {
  return signOff ? [`Signed-off-by: ${name} <${email}>`] : [];
}

/** Creates a commit, without updating any ref. */
export async function commitTree(
  mirror: Mirror,
  { tree, parents, message, committer, env }: NewCommit,
): Promise<string> {
  const { signingKey } = committer;
  const flags = [...(signingKey ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent])];
  try {
    return await mirror.id(["commit-tree", tree, ...flags], {
      input: `${withTrailers(message.replaceAll("\0", ""), signOffOf(committer))}\n`,
      env: { ...identityEnvironment(committer), ...env },
      config: signingKey ? { "gpg.format": "ssh", "user.signingKey": signingKey } : {},
    });
  } catch (error) {
    if (!signingKey || error instanceof LastingError || !SIGNING_FAILED.test(messageOf(error))) throw error;
    throw new LastingError(
      `Could not sign with ${signingKey} (git.signing_key). Put an SSH key that needs no passphrase there. ${messageOf(error)}`,
    );
  }
}

/**
 * Like `commitTree`, but drops any parent that is an ancestor of another. If one parent is left and has the same tree,
 * returns that parent.
 */
export async function commitIfChanged(mirror: Mirror, commit: NewCommit): Promise<string> {
  let parents = [...new Set(commit.parents)];
  for (const parent of [...parents]) {
    for (const other of parents) {
      if (other !== parent && (await contains(mirror, other, parent))) parents = parents.filter((id) => id !== parent);
    }
  }
  const [only] = parents;
  if (only && parents.length === 1 && (await treeOf(mirror, only)) === commit.tree) return only;
  return commitTree(mirror, { ...commit, parents });
}
