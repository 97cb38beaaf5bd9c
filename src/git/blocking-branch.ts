import { LastingError } from "../domain/errors.ts";
import { commandLine } from "../domain/text/shell.ts";
import { git } from "./git.ts";
import type { Address, Source } from "./source.ts";

/** Git keeps branches as files, so `a` and `a/b` cannot both exist. These are servers' ways of saying so. */
const NAME_CONFLICT = /exists; cannot create|directory file conflict|refname conflict/;
const LIST_TIMEOUT_MS = 30_000;

/** If another branch's name is why the push of `head` was refused, the error that names it. */
export async function blockingBranchError(
  source: Source,
  head: string,
  printed: string,
  signal: AbortSignal | undefined,
): Promise<LastingError | undefined> {
  if (!NAME_CONFLICT.test(printed)) return undefined;
  // GitHub's refusal does not name the branch.
  const branches = await listBranches(await source.address(), signal);
  const blocker = branches.find((name) => head.startsWith(`${name}/`) || name.startsWith(`${head}/`));
  if (blocker === undefined) return undefined;
  const name = freeName(blocker, branches);
  const step = source.checkout
    ? `\`${renameInCheckout(source.checkout, blocker, name)}\``
    : `\`${renameOnServer("origin", blocker, name)}\` in a clone`;
  return new LastingError(`The branch "${blocker}" keeps git from creating ${head}. Rename it: run ${step}.`);
}

export async function listBranches({ url, env }: Address, signal?: AbortSignal): Promise<string[]> {
  // Outside any checkout, so that git has the settings that it has for a fetch into the mirror.
  const options = { cwd: "/", env, signal, timeoutMs: LIST_TIMEOUT_MS };
  const { stdout } = await git(["ls-remote", "--heads", "--", url], options);
  return [...stdout.matchAll(/\trefs\/heads\/(.+)/g)].map(([, name = ""]) => name);
}

/** A new name for `branch` that is in nobody's way. */
export function freeName(branch: string, taken: readonly string[]): string {
  const wanted = branch.includes("/") ? branch.replaceAll("/", "-") : `${branch}-old`;
  for (let count = 1; ; count++) {
    const name = count === 1 ? wanted : `${wanted}-${count}`;
    if (!taken.some((other) => `${other}/`.startsWith(`${name}/`))) return name;
  }
}

export function renameInCheckout(root: string, from: string, to: string): string {
  return commandLine(["git", "-C", root, "branch", "-m", from, to]);
}

/** The old name is deleted only once the new one holds its commits. */
export function renameOnServer(remote: string, from: string, to: string): string {
  const commands = [
    ["git", "fetch", remote, `refs/heads/${from}`],
    ["git", "push", remote, `FETCH_HEAD:refs/heads/${to}`],
    ["git", "push", remote, `:refs/heads/${from}`],
  ];
  return commands.map(commandLine).join(" && ");
}
