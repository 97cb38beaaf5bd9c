import { isAbsolute, join, relative, resolve } from "node:path";
import { findCheckout } from "../../git/checkout.ts";
import { gitLine } from "../../git/git.ts";
import { readIfPresent, statOf } from "../../process/paths.ts";
import type { ProjectFiles } from "./project-files.ts";

/** Hooks that run on the user's commits and pushes, but not on HydraFlow's. */
export interface Hooks {
  /** The file that defines them. */
  source: string;
  /** How to run the same commands from `check_command`. */
  advice: string;
  /** If the check contains this text, it already runs them. */
  marker: string;
}

/** The hooks that can reject a change. */
const NAMES = ["pre-commit", "prepare-commit-msg", "commit-msg", "pre-merge-commit", "pre-push"];

const MANAGERS = [
  { config: /^\.pre-commit-config\.ya?ml$/, stub: /pre-commit\.com|\bprek\b/, run: "pre-commit run" },
  {
    config: /^(\.|\.config\/)?lefthook(-local)?\.(ya?ml|toml|json)$/,
    stub: /lefthook/,
    run: "lefthook run pre-commit",
  },
];
const NODE_CONFIG = /^\.(huskyrc|simple-git-hooks)(\.\w+)?$/;
const NODE_KEY = /"(husky|simple-git-hooks|gitHooks)"\s*:\s*\{/;
const NODE_STUB = /husky|simple.git.hooks|yorkie/i;

const ON_ALL_FILES = "on all files, since nothing is staged there";

export async function detectHooks(root: string, files: ProjectFiles): Promise<Hooks[]> {
  const found: Hooks[] = [];
  /** A manager installs small hooks that only call it. */
  const stubs: RegExp[] = [];
  for (const { config, stub, run } of MANAGERS) {
    const source = files.paths.find((path) => config.test(path));
    if (source === undefined) continue;
    found.push({ source, advice: `add \`${run} --all-files\` to check_command`, marker: run });
    stubs.push(stub);
  }
  const inNode = NODE_KEY.test(files.read("package.json"))
    ? "package.json"
    : files.paths.find((path) => NODE_CONFIG.test(path));
  if (inNode) {
    found.push({ source: inNode, advice: `add the hooks' commands to check_command, ${ON_ALL_FILES}`, marker: inNode });
    stubs.push(NODE_STUB);
  }

  const folder = await hooksFolder(root);
  const installed = folder.endsWith("/.husky/_") ? [] : NAMES.map((name) => join(folder, name)).filter(isExecutable);
  const shipped = [".husky", ".githooks"].flatMap((at) => NAMES.map((name) => `${at}/${name}`)).filter(files.has);
  for (const file of new Set([...installed, ...shipped.map((path) => join(root, path))])) {
    const text = readIfPresent(file) ?? "";
    const path = relative(root, file);
    const source = path.startsWith("..") || isAbsolute(path) ? file : path;
    if (hasOwnCommands(text) && (shipped.includes(path) || !stubs.some((stub) => stub.test(text)))) {
      found.push({ source, advice: adviceFor(source), marker: source });
    }
  }
  return found;
}

/** Linked worktrees share the hooks of the main one. */
async function hooksFolder(root: string): Promise<string> {
  const args = ["config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"];
  const lines = (await gitLine(args, { cwd: root, accept: [1] })).split("\n");
  // The scope `command` is our own setting, which turns hooks off.
  const set = lines.findLast((line) => line !== "" && !line.startsWith("command\t"))?.replace(/^\w+\t/, "");
  return set ? resolve(root, set) : join((await findCheckout(root)).gitDir, "hooks");
}

function isExecutable(file: string): boolean {
  const found = statOf(file);
  return found?.isFile() === true && (found.mode & 0o111) !== 0;
}

/** Ignores Git LFS's pre-push hook, since HydraFlow uploads LFS files itself. */
function hasOwnCommands(text: string): boolean {
  return text.split("\n").some((line) => !/^\s*(#|$)|\bgit[ -]lfs\b|husky\.sh/.test(line));
}

function adviceFor(source: string): string {
  if (source.endsWith("commit-msg")) {
    return `have check_command apply the rule of ${source} to \`git log -1 --no-merges --format=%B\``;
  }
  return `add the commands of ${source} to check_command, ${ON_ALL_FILES}`;
}

/** Shared by `init` and `doctor`. */
export function describeHooks(hooks: readonly Hooks[]): { detail: string; fix: string } {
  return {
    detail: `Git hooks do not run on HydraFlow's commits, so those of ${hooks.map(({ source }) => source).join(", ")} are skipped.`,
    fix: `To apply them to every change, ${hooks.map(({ advice }) => advice).join("; ")}.`,
  };
}
