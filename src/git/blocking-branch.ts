import { LastingError } from "../domain/errors.ts";
import { type Source, transfer } from "./source.ts";

/** Git keeps branches as files, so `a` and `a/b` cannot both exist. These are servers' ways of saying so. */
const NAME_CONFLICT = /exists; cannot create|directory file conflict|refname conflict/;

/** If another branch's name is why the push of `head` was refused, the error that names it. */
export async function blockingBranchError(
  source: Source,
  head: string,
  printed: string,
  signal: AbortSignal | undefined,
): Promise<LastingError | undefined> {
  const blocker = NAME_CONFLICT.test(printed) ? await findBlocker(source, head, signal) : undefined;
  if (blocker === undefined) return undefined;
  const [from, to] = [quoted(blocker), quoted(`${blocker.replaceAll("/", "-")}-old`)];
  const command = source.checkout
    ? `git branch -m ${from} ${to}`
    : `git fetch origin && git push --atomic origin origin/${from}:refs/heads/${to} :${from}`;
  return new LastingError(
    `The branch "${blocker}" keeps git from creating ${head}. Rename it: run \`${command}\` in ${source.checkout ?? "a clone"}.`,
  );
}

/** Asks the server, since GitHub's refusal does not name the branch. */
async function findBlocker(source: Source, head: string, signal: AbortSignal | undefined): Promise<string | undefined> {
  const { url, env } = await source.address();
  const { stdout } = await transfer(source.mirror, ["ls-remote", "--heads", "--", url], { env, signal });
  const names = [...stdout.matchAll(/\trefs\/heads\/(.+)$/gm)].map(([, name = ""]) => name);
  return names.find((name) => head.startsWith(`${name}/`) || name.startsWith(`${head}/`));
}

/** A person will paste the command, and a branch's name can hold what a shell would run. */
function quoted(name: string): string {
  return /^[\w./-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
}
