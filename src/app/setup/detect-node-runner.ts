import { readManifest } from "../../domain/commands/package-scripts.ts";
import { traceCommand, withoutWrappers } from "../../domain/commands/trace-command.ts";
import { commandLine } from "../../domain/text/shell.ts";
import { plainText, workOf } from "./command-flaws.ts";
import type { ProjectFiles } from "./project-files.ts";

/** What each runner needs before the files. A threshold for coverage would fail any part of the suite. */
const RUNNERS = [
  { is: /^jest\b/, options: ["--coverage=false", "--runTestsByPath"] },
  { is: /^vitest\b/, options: ["--run", "--coverage.enabled=false"] },
  { is: /^(mocha|ava|jasmine)\b/, options: [] },
  { is: /^(node|tsx) (.* )?--test( |$)/, options: [] },
];
const DROPPED_OPTION = /^(--run$|--(experimental-test-|test-|collect)?[Cc]overage\b)/;
const TAKES_A_FILE =
  /^(-[cr]|--(config|require|import|loader|file|env-file|root|rootDir|dir|ignore|exclude|reporter))$/;
const PREPARES = /^(tsc|babel|esbuild|tsup|rollup|webpack|prisma|docker|make)\b(?!.* --noEmit)/;

/** The one test runner that `command` starts, with the script's own options and variables, set to run `{files}`. */
export function runnerOnFiles(command: string, files: ProjectFiles, exec: string): string | undefined {
  const work = workOf(traceCommand(command, files));
  const [only, ...others] = work.filter((each) => RUNNERS.some(({ is }) => is.test(plainText(each))));
  if (only?.folder !== "." || others.length > 0) return undefined;
  // Such tests run on what an earlier step has made.
  if (work.slice(0, work.indexOf(only)).some((each) => PREPARES.test(plainText(each)))) return undefined;

  const [program = "", ...args] = withoutWrappers(only.words);
  const isTests = (word: string, index: number): boolean =>
    !word.startsWith("-") &&
    !TAKES_A_FILE.test(args[index - 1] ?? "") &&
    (word.includes("*") || files.paths.some((path) => `${path}/`.startsWith(`${word.replace(/^\.\/|\/$/g, "")}/`)));
  const kept = args.filter((word, index) => !isTests(word, index) && !DROPPED_OPTION.test(word));
  const { options = [] } = RUNNERS.find(({ is }) => is.test(plainText(only))) ?? {};
  const script = readManifest(files)?.scripts[only.task?.replace("package.json ", "") ?? ""] ?? "";
  const step = script.split("&&").find((each) => each.includes(program)) ?? "";
  const variables = /^\s*(?:cross-env )?((?:\w+=(?:"[^"]*"|'[^']*'|\S*) +)*)/.exec(step)?.[1];
  return `${variables}${program === "node" ? "" : `${exec} `}${commandLine([program, ...kept, ...options])} {files}`;
}
