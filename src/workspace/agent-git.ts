import { readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { writeFolder } from "./files.ts";
import type { User } from "./user.ts";

/** git tries every pattern on every file, so a long list would slow the agent's `git status`. */
const MAX_HIDDEN = 1000;

interface AgentGit {
  directory: string;
  mirror: string;
  index: string;
  branch: string;
  commit: string;
  user: User;
  /** Untracked paths that are not the agent's work. */
  hidden: readonly string[];
}

/** Writes the `.git` that agents and commands see, in place of the last one. The orchestrator never reads it. */
export function writeAgentGit(view: AgentGit): void {
  const gitDir = join(view.directory, ".git");
  const { name, email } = view.user.identity;
  const hidden = view.hidden.slice(0, MAX_HIDDEN).map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`);
  const files = {
    index: readFileSync(view.index),
    HEAD: `ref: refs/heads/${view.branch}\n`,
    [`refs/heads/${view.branch}`]: `${view.commit}\n`,
    "objects/info/alternates": `${join(view.mirror, "objects")}\n`,
    "info/exclude": view.user.excludes + hidden.join(""),
    config: [
      "[core]\n\trepositoryformatversion = 0\n\tbare = false",
      `[user]\n\tname = ${quote(name)}\n\temail = ${quote(email)}`,
      "[commit]\n\tgpgSign = false",
      "[gc]\n\tauto = 0\n",
    ].join("\n"),
  };
  writeFolder(gitDir, new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(content)])));
  // git goes by the index's own time to notice an edit made in the second of the checkout.
  const { atime, mtime } = statSync(view.index);
  utimesSync(join(gitDir, "index"), atime, mtime);
}

function quote(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&")}"`;
}
