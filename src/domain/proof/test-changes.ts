import { posix } from "node:path";
import type { FileTree } from "../commands/file-tree.ts";
import type { Settings } from "../settings.ts";
import { filesMentionedBy, looksLikeTooling, scriptsRunBy } from "./check-scripts.ts";
import { isManifest, isRunnerSettings, manifestUndo } from "./runner-settings.ts";
import { isFixture, isTestCase, listsDependencies, testPathMatcher } from "./test-paths.ts";

/** A change, as the files on either side of it. A renamed file is one deleted and one added. */
export interface Diff {
  before: FileTree;
  after: FileTree;
  changed: readonly string[];
}

/** A changed file that bears on the tests. */
export interface TestChange {
  path: string;
  status: "added" | "altered" | "deleted";
  /**
   * A `case` can be given to `test_command`, and `support` is any other file in `test_paths`. A `definition` decides
   * which tests run, and how. `inline` is source with tests inside, which cannot be taken apart.
   */
  kind: "case" | "support" | "definition" | "inline";
  inTestPaths: boolean;
  /** It has gained a way to keep other files' tests from running, such as `.only`. */
  silences?: boolean;
  /** For a manifest, its text with only the tests' settings put back. */
  restored?: string;
}

type ProofSettings = Pick<Settings, "test_paths" | "setup_command" | "check_command" | "test_command">;

const SILENCERS =
  /\b(it|test|describe|context|suite|specify)\.only\b|^\s*f(it|describe|context)[( ]|\bfocus: true|, :focus\b|\bfunc (TestMain|init)\(|\b(process\.exit|os\._?[Ee]xit|pytest\.exit|System\.exit)\(0?\)|\bpytest_plugins\b|\bload_tests\b/gm;
const CODE = /\.([cm]?[jt]sx?|py|go|rb|java|kt|rs)$/;

/** From the first test to the end of the file, which is where Rust and Vitest keep them. */
const INLINE_TESTS = [
  { files: /\.rs$/, tests: /(^[ \t]*#!?\[.*\n)*[ \t]*#!?\[(cfg\(.*\btest\b|(\w+::)?test\b)[\s\S]*/m },
  { files: /\.[cm]?[jt]sx?$/, tests: /^.*import\.meta\.vitest[\s\S]*/m },
];

/** Sorts a change's files into tests, check definitions and the rest, which it leaves out. */
export function testChangesIn(diff: Diff, settings: ProofSettings): TestChange[] {
  const [before, after] = [new Set(diff.before.paths), new Set(diff.after.paths)];
  const isInTests = testPathMatcher(settings.test_paths);
  const scripts = changedScripts(diff, settings, isInTests);

  return diff.changed.flatMap((path): TestChange[] => {
    const status = !before.has(path) ? "added" : after.has(path) ? "altered" : "deleted";
    const file = { path, status, inTestPaths: isInTests(path) } as const;
    const texts = (): [string, string] => [diff.before.read(path), diff.after.read(path)];
    // A new package's own settings reach no old test. pytest's hooks do, from any folder.
    const canDefine = (): boolean =>
      status !== "added" || path.endsWith("conftest.py") || !isInNewFolder(path, diff.before);

    if (file.inTestPaths && isFixture(path)) return [{ ...file, kind: "support" }];
    if (listsDependencies(path)) return [];
    if (isManifest(path)) {
      const undo = canDefine() ? manifestUndo(path, ...texts()) : undefined;
      return undo ? [{ ...file, kind: "definition", restored: undo.text }] : [];
    }
    const isCase = file.inTestPaths && isTestCase(path);
    if (!isCase && (scripts.has(path) || (isRunnerSettings(path) && canDefine())))
      return [{ ...file, kind: "definition" }];
    if (file.inTestPaths) {
      return [{ ...file, kind: isCase ? "case" : "support", silences: CODE.test(path) && gainsSilencer(...texts()) }];
    }
    const { tests } = INLINE_TESTS.find(({ files }) => files.test(path)) ?? {};
    const [old = "", now = ""] = tests ? texts().map((text) => tests.exec(text)?.[0]) : [];
    const inline = old === "" ? "added" : now === "" ? "deleted" : "altered";
    return old === now ? [] : [{ ...file, kind: "inline", status: inline }];
  });
}

/** Whether the change to this file could lower the bar that the base set. */
export function altersOldTests({ kind, status, silences }: TestChange): boolean {
  return status !== "added" || kind === "definition" || silences === true;
}

/** The changed files that the base's commands run or read. One that they look for and the base lacks counts too. */
function changedScripts(
  { before, changed }: Diff,
  { setup_command, check_command, test_command }: ProofSettings,
  isInTests: (path: string) => boolean,
): Set<string> {
  const commands = [setup_command, check_command, test_command].filter((command) => command !== undefined);
  const old = new Set(before.paths);
  const files = { paths: [...before.paths, ...changed.filter((path) => !old.has(path))], read: before.read };
  const run = scriptsRunBy(commands, files);
  const isKnown = (path: string): boolean =>
    run.has(path) || isRunnerSettings(path) || (isInTests(path) && (old.has(path) || isTestCase(path)));
  const undecided = changed.filter((path) => !isKnown(path) && looksLikeTooling(path));
  const mentioned = undecided.length > 0 ? filesMentionedBy(commands, files, isInTests) : new Set();
  const found = [...changed.filter((path) => run.has(path)), ...undecided.filter((path) => mentioned.has(path))];
  // If nothing else is left to test, a script with an ordinary name is the code, as in `node app.js && node test.js`.
  const isOtherCode = (path: string): boolean =>
    !found.includes(path) && !isInTests(path) && !isRunnerSettings(path) && !/\.(md|rst)$/.test(path);
  return new Set(changed.some(isOtherCode) ? found : found.filter(looksLikeTooling));
}

function isInNewFolder(path: string, before: FileTree): boolean {
  // `.cargo`, `.config` and the like hold the settings of the folder above them.
  const folder = posix.dirname(path.replace(/(^|\/)(\.[^/]+|node_modules|__mocks__)\/.*/, "$1settings"));
  return folder !== "." && !before.paths.some((other) => other.startsWith(`${folder}/`));
}

function gainsSilencer(before: string, after: string): boolean {
  return (after.match(SILENCERS)?.length ?? 0) > (before.match(SILENCERS)?.length ?? 0);
}
