import { posix } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import type { FileTree } from "./file-tree.ts";

const names = z.record(z.string(), z.unknown()).catch({});
const globs = z.array(z.string());
const packageList = z.object({ packages: globs }).transform(({ packages }) => packages);

const manifestSchema = z.object({
  name: z.string().catch(""),
  packageManager: z.string().catch(""),
  scripts: z.record(z.string(), z.string().catch("")).catch({}),
  dependencies: names,
  devDependencies: names,
  workspaces: z.union([globs, packageList]).catch([]),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** A package script that a command line runs. */
export interface ScriptCall {
  folder: string;
  name: string;
  args: readonly string[];
}

const MANAGERS = ["npm", "pnpm", "yarn", "bun"];
const SEQUENCERS = ["npm-run-all", "npm-run-all2", "run-s", "run-p"];
const MONOREPO_RUNNERS = ["turbo", "lerna"];
const EVERY_MEMBER = /^(--workspaces|-ws|-r|--recursive|workspaces)$/;
const ONE_MEMBER = /^(--workspace|-w|--filter|-F|--prefix|-C|--dir|--cwd|workspace)(?:=(.*))?$/;

export function readManifest(files: FileTree, folder = "."): Manifest | undefined {
  try {
    return manifestSchema.parse(JSON.parse(files.read(posix.join(folder, "package.json")).trim()));
  } catch {
    return undefined;
  }
}

/** The folders of a monorepo's packages. */
export function workspaceMembers(files: FileTree, folder = "."): string[] {
  const patterns = pnpmPackages(files, folder) ?? readManifest(files, folder)?.workspaces ?? [];
  // The last pattern that matches decides, so that `!` can take a folder out again.
  const isMember = (member: string): boolean =>
    patterns.findLast((glob) => matches(posix.join(folder, glob.replace(/^!|\/$/g, "")), member))?.startsWith("!") ===
    false;
  return files.paths
    .filter((path) => path.endsWith("/package.json"))
    .map(posix.dirname)
    .filter((member) => member !== folder && isMember(member));
}

function pnpmPackages(files: FileTree, folder: string): string[] | undefined {
  try {
    return packageList.parse(parse(files.read(posix.join(folder, "pnpm-workspace.yaml")), { logLevel: "error" }));
  } catch {
    return undefined;
  }
}

/** The package scripts that the command runs, or undefined if it runs none that can be traced. */
export function scriptCalls(words: readonly string[], files: FileTree, folder: string): ScriptCall[] | undefined {
  const [program = "", ...rest] = words;
  const named = (pattern: string, at: string, args: readonly string[] = []): ScriptCall[] =>
    Object.keys(readManifest(files, at)?.scripts ?? {})
      .filter((name) => isNamed(pattern, name))
      .map((name) => ({ folder: at, name, args }));

  let calls: ScriptCall[] = [];
  if (SEQUENCERS.includes(program)) calls = rest.flatMap((word) => named(word.split(" ")[0] ?? "", folder));
  if (program === "concurrently") calls = rest.flatMap((word) => named(/^\w+:(.+)/.exec(word)?.[1] ?? "", folder));
  if (MONOREPO_RUNNERS.includes(program)) {
    calls = workspaceMembers(files, folder).flatMap((member) => rest.flatMap((word) => named(word, member)));
  }
  if (MANAGERS.includes(program) || (program === "node" && rest[0] === "--run")) {
    const { name, args, folders } = readCall(words, files, folder);
    calls = folders.flatMap((at) => named(name, at, args));
  }
  return calls.length > 0 ? calls : undefined;
}

function readCall(
  [program, ...rest]: readonly string[],
  files: FileTree,
  folder: string,
): { name: string; args: string[]; folders: string[] } {
  const end = rest.includes("--") ? rest.indexOf("--") : rest.length;
  const own = rest.slice(0, end);
  const args: string[] = [];
  let [name, folders, explicit] = ["", [folder], false];
  for (let word = own.shift(); word !== undefined; word = own.shift()) {
    const one = program === "pnpm" && word === "-w" ? null : ONE_MEMBER.exec(word);
    // npm reads options after the script's name as its own. The others pass them on.
    if (name !== "" && (program !== "npm" || !word.startsWith("-"))) args.push(word);
    else if (one) folders = chosenMembers(one[2] ?? own.shift() ?? "", files, folder);
    else if (EVERY_MEMBER.test(word)) folders = workspaceMembers(files, folder);
    else if (["run", "run-script", "foreach"].includes(word)) explicit = true;
    else if (!word.startsWith("-")) name = word;
  }
  // These are commands of the package manager itself, even where a script has that name.
  const builtIn = program === "bun" ? /^(test|build|install)$/ : /^(ci|install)$/;
  if (!explicit && builtIn.test(name)) folders = [];
  return { name: name === "t" ? "test" : name, args: [...args, ...rest.slice(end + 1)], folders };
}

function chosenMembers(choice: string, files: FileTree, folder: string): string[] {
  const path = posix.join(folder, choice).replace(/\/$/, "");
  if (readManifest(files, path)) return [path];
  return workspaceMembers(files, folder).filter(
    (member) => choice === "*" || matches(path, member) || matches(choice, readManifest(files, member)?.name ?? ""),
  );
}

/** pnpm takes a regular expression between slashes, and npm-run-all a glob. */
function isNamed(pattern: string, script: string): boolean {
  const expression = /^\/(.+)\/$/.exec(pattern)?.[1];
  if (expression === undefined) return matches(pattern.replaceAll(":", "/"), script.replaceAll(":", "/"));
  try {
    return new RegExp(expression).test(script);
  } catch {
    return false;
  }
}

function matches(glob: string, path: string): boolean {
  const parts: Readonly<Record<string, string>> = { "**/": "(.*/)?", "/**": "(/.*)?", "**": ".*", "*": "[^/]*" };
  return new RegExp(`^${glob.replace(/\*\*\/|\/\*\*$|\*\*?|\W/g, (part) => parts[part] ?? `\\${part}`)}$`).test(path);
}
