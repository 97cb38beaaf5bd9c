import { posix } from "node:path";
import type { FileTree } from "../commands/file-tree.ts";
import { type TracedCommand, traceCommand, withoutWrappers } from "../commands/trace-command.ts";
import { quote } from "../text/shell.ts";
import { isManifest, isRunnerSettings, testSettingsIn } from "./runner-settings.ts";
import { isFixture, isTestCase, listsDependencies } from "./test-paths.ts";

// The files that the repository's commands run or read, however indirectly. A check also reaches the code that it
// tests, and only a file's name can tell the two apart.

const SHELL = /^(ba|da|k|z)?sh$/;
const INTERPRETER = /^((ba|da|k|z)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/;
const FILE_OPTION = /^(-[cfpr]|--(config|file|rcfile|require|import|loader|preload|env-file))$/;
const SOURCE_FOLDER = /(^|\/)(src|lib|app|pkg|internal|cmd)\//;
const TOOL_FOLDER = /^(?:(?!src\/|lib\/|app\/)[^/]+\/)*(scripts?|tools?|ci|hack|\.[^/]+)\//;
const TEST_WORD = /\b(run)?(tests?|testing|jest|vitest|mocha|pytest|rspec)\b/;
const TOOL_WORD =
  /\b(ci|checks?|specs?|suites?|run|runner|harness|verify|setup|common|helpers?|expected|skip|exclude)\b|ignore$/;
const WORD = /[\p{L}\p{N}_@.+*/-]+/gu;

interface Trace {
  /** The scripts that the commands start, and the settings files that they are given. */
  scripts: ReadonlySet<string>;
  traced: readonly TracedCommand[];
}

/** The check's own files that those scripts, their commands or a runner's settings mention, and so on from there. */
export function filesMentionedBy(
  { scripts, traced }: Trace,
  files: FileTree,
  isInTests: (path: string) => boolean,
): Set<string> {
  const candidates = files.paths.filter((path) => looksLikeTooling(path) && !isTestCase(path));
  // A glob over the tests finds tests, which are no part of the check's definition.
  const tools = candidates.filter((path) => !isInTests(path));
  const byName = new Map<string, string[]>();
  for (const path of candidates) {
    for (const name of namesOf(path)) byName.set(name, [...(byName.get(name) ?? []), path]);
  }
  const found = new Set<string>();
  const scan = (text: string, folder: string): void => {
    for (const name of [...new Set(text.match(WORD))].flatMap((word) => pathsMeantBy(word, folder))) {
      const start = /^[^*]+\/(?=[^/]*\*)/.exec(name)?.[0];
      const named = start === undefined ? byName.get(name) : tools.filter((path) => path.startsWith(start));
      for (const path of named ?? []) if (!found.has(path)) follow(path);
    }
  };
  const follow = (path: string): void => {
    found.add(path);
    const text = files.read(path);
    scan(isManifest(path) ? testSettingsIn(path, text) : text, posix.dirname(path));
  };
  for (const { words, redirects, folder } of traced) scan([...words, ...redirects].join(" "), folder);
  const settings = files.paths.filter((path) => (isRunnerSettings(path) || isManifest(path)) && !isFixture(path));
  for (const path of [...scripts, ...settings]) if (!found.has(path)) follow(path);
  return found;
}

/** Whether the text of `file` imports or starts `path`. */
export function refersTo(file: string, text: string, path: string): boolean {
  const imports = [...new Set(text.match(WORD))].filter((word) => /\/|\w\.\w|^\.\.$/.test(word));
  const meant = imports.flatMap((word) => pathsMeantBy(word.replace(/\/$/, ""), posix.dirname(file)));
  return namesOf(path).some((name) => meant.includes(name));
}

/** Whether its name or folder shows that it serves the check, and is not the product. */
export function looksLikeTooling(path: string): boolean {
  if (listsDependencies(path) || isFixture(path) || /\.(md|rst)$/.test(path)) return false;
  const words = posix
    .basename(path)
    .replace(/(?<=[a-z])(?=[A-Z])|_/g, " ")
    .toLowerCase();
  if (TEST_WORD.test(words) || TOOL_FOLDER.test(path)) return true;
  return !SOURCE_FOLDER.test(path) && (TOOL_WORD.test(words) || TEST_WORD.test(posix.dirname(path)));
}

/** Traces the commands, and on through each shell script that they start. */
export function traceScripts(commands: readonly string[], files: FileTree): Trace {
  const known = new Set(files.paths);
  const scripts = new Set<string>();
  const traced = commands.flatMap((command) => traceCommand(command, files));
  for (const command of traced) {
    for (const { word, isShell } of filesGivenTo(withoutWrappers(command.words))) {
      const path = [word, `${word}.js`, `${word.replaceAll(".", "/")}.py`]
        .map((name) => posix.join(command.folder, name))
        .find((name) => known.has(name));
      if (path === undefined || scripts.has(path) || (SOURCE_FOLDER.test(path) && !looksLikeTooling(path))) continue;
      scripts.add(path);
      const text = files.read(path);
      if (isShell || path.endsWith(".sh") || /^#!.*sh\b/.test(text)) {
        traced.push(...traceCommand(`cd ${quote(command.folder)}\n${text}`, files));
      }
    }
  }
  return { scripts, traced };
}

/** The words of a command that would be its script or its settings. */
function filesGivenTo([program = "", ...given]: readonly string[]): { word: string; isShell?: boolean }[] {
  const args = given.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));
  const settings = args.filter((_, index) => FILE_OPTION.test(args[index - 1] ?? ""));
  const name = posix.basename(program);
  const script = args.find((arg) => !arg.startsWith("-") && arg !== "run" && !settings.includes(arg));
  // What a script reads in with `.` may be the code under test.
  const isRun =
    (INTERPRETER.test(name) && args[0] !== "--check") ||
    (/^(\.|source)$/.test(program) && looksLikeTooling(script ?? ""));
  return [
    ...(program.includes("/") ? [{ word: program }] : []),
    ...(isRun && script !== undefined ? [{ word: script, isShell: SHELL.test(name) || !INTERPRETER.test(name) }] : []),
    ...(INTERPRETER.test(name) ? settings : settings.filter(looksLikeTooling)).map((word) => ({ word })),
  ];
}

/** The paths that a word may mean: from the root or the folder, after a variable, or as a Python module. */
function pathsMeantBy(word: string, folder: string): string[] {
  const path = word.replace(/^[A-Z_]*\//, "");
  const forms = path.includes("/") ? [path] : [path, path.replaceAll(".", "/")];
  return forms.flatMap((form) => [posix.join(".", form), posix.join(folder, form)]);
}

/** A file's path, and the same as an import writes it. */
function namesOf(path: string): string[] {
  return [path, path.replace(/((^|\/)(index|__init__))?\.\w+$/, "") || "."];
}
