import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Branches } from "../domain/branches.ts";
import type { Settings } from "../domain/settings.ts";
import { toRaw } from "../git/git.ts";
import type { Remote } from "../git/remote.ts";
import type { Source } from "../git/source.ts";
import type { Submodules } from "../git/submodules.ts";
import type { Log } from "../ports/log.ts";
import type { Revision } from "../ports/workspace.ts";
import type { Environment } from "../process/environment.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Clone } from "./clone.ts";
import type { User } from "./user.ts";

/** What all the workspaces and checks of one repository share. */
export interface RepositoryContext {
  source: Source;
  remote: Remote;
  submodules: Submodules;
  /** The folder that holds one workspace for each issue. */
  workspaces: string;
  checkout: string;
  /** `workspace.copy_files`. */
  copies: readonly string[];
  settings: Settings;
  env: Environment;
  log: Pick<Log, "warn">;
  sandbox(): Promise<Sandbox>;
  user(): Promise<User>;
}

export interface WorkspaceContext extends RepositoryContext {
  branches: Branches;
}

/** git tries every pattern on every file, so a longer list would slow the agent's `git status`. */
export const MAX_HIDDEN = 1000;

/** An issue's number, or the name of a base's train. */
export type Owner = number | string;

export function trainOf({ branches }: WorkspaceContext): Owner {
  return `train-${createHash("sha1").update(branches.base).digest("hex").slice(0, 12)}`;
}

/** Where the orchestrator keeps its own files for the owner, out of every agent's and command's reach. */
export function privateFolder({ source }: WorkspaceContext, owner: Owner): string {
  return join(source.mirror.path, "workspaces", String(owner));
}

/** The issue's branch, with the refs that tools expect of a clone. The base's refs are at `baseAt`, and git ignores the raw paths in `hidden`. */
export async function issueClone(
  context: WorkspaceContext,
  owner: Owner,
  revision: Revision,
  { baseAt = revision.base, hidden = [] }: { baseAt?: string; hidden?: readonly string[] } = {},
): Promise<Omit<Clone, "spared">> {
  const { branches } = context;
  const base = toRaw(branches.base);
  const template = createHash("sha1").update(`${branches.base} ${branches.head}`).digest("hex");
  const names = [`refs/heads/${base}`, `refs/remotes/origin/${base}`];
  const paths = [...context.copies.map(toRaw), ...hidden.slice(0, MAX_HIDDEN)];
  return {
    ...revision,
    branch: branches.head,
    baseBranch: branches.base,
    template: join(privateFolder(context, owner), `template-${template}`),
    refs: new Map([...context.remote.tags, ...names.map((name) => [name, baseAt] as const)]),
    identity: (await context.user()).committer,
    excludes: paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}\n`).join(""),
  };
}
