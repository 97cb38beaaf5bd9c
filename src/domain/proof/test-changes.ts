import { posix } from "node:path";
import type { FileTree } from "../commands/file-tree.ts";
import type { Settings } from "../settings.ts";
import { filesMentionedBy, looksLikeTooling, refersTo, traceScripts } from "./check-scripts.ts";
import { isHook, isManifest, isRunnerSettings, manifestUndo } from "./runner-settings.ts";
import { gainsSilencer, inlineTestsChange } from "./test-code.ts";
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
  /** It has gained a way to keep other files' tests from running on the code, such as `.only`. */
  silences?: boolean;
  /** For a manifest, its text with only the tests' settings put back. */
  restored?: string;
}

type ProofSettings = Pick<Settings, "test_paths" | "setup_command" | "check_command" | "test_command">;

/** Sorts a change's files into tests, check definitions and the rest, which it leaves out. */
export function testChangesIn(diff: Diff, settings: ProofSettings): TestChange[] {
  const [before, after] = [new Set(diff.before.paths), new Set(diff.after.paths)];
  const isInTests = testPathMatcher(settings.test_paths);
  const scripts = changedScripts(diff, settings, isInTests);

  return diff.changed.flatMap((path): TestChange[] => {
    const status = !before.has(path) ? "added" : after.has(path) ? "altered" : "deleted";
    const file = { path, status, inTestPaths: isInTests(path) } as const;
    const texts = (): [string, string] => [plainLines(diff.before.read(path)), plainLines(diff.after.read(path))];
    // A new package's own settings reach no old test.
    const canDefine = (): boolean => status !== "added" || !isInNewFolder(path, diff.before);

    if (isHook(path)) return [{ ...file, kind: "definition" }];
    // Deep among the tests, a file with a manifest's name is data.
    const isDeep = file.inTestPaths && isInTests(posix.dirname(posix.dirname(path)));
    if ((file.inTestPaths && isFixture(path)) || (isDeep && (listsDependencies(path) || isManifest(path)))) {
      return [{ ...file, kind: "support" }];
    }
    // `go test ./...` does not enter another module.
    if (status === "added" && path.endsWith("/go.mod") && canDefine()) return [{ ...file, kind: "definition" }];
    if (listsDependencies(path)) return [];
    if (isManifest(path)) {
      const undo = canDefine() ? manifestUndo(path, ...texts()) : undefined;
      return undo ? [{ ...file, kind: "definition", restored: undo.text }] : [];
    }
    const isCase = file.inTestPaths && isTestCase(path);
    const defines = scripts.has(path) || (isRunnerSettings(path) && canDefine());
    if (defines && !isCase) return [{ ...file, kind: "definition" }];
    if (file.inTestPaths) {
      const hidesCode = status === "added" && !isCase && shadowsModule(path, diff.before, isInTests);
      return [{ ...file, kind: isCase ? "case" : "support", silences: hidesCode || gainsSilencer(path, texts) }];
    }
    const inline = inlineTestsChange(path, texts);
    return inline ? [{ ...file, kind: "inline", status: inline }] : [];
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
  const trace = traceScripts(commands, files);
  const { scripts: run } = trace;
  const isKnown = (path: string): boolean =>
    run.has(path) || isRunnerSettings(path) || (isInTests(path) && (old.has(path) || isTestCase(path)));
  const undecided = changed.filter((path) => !isKnown(path) && looksLikeTooling(path));
  const mentioned = undecided.length > 0 ? filesMentionedBy(trace, files, isInTests) : new Set();
  const oldTests = changed.filter((path) => old.has(path) && isInTests(path) && isTestCase(path));
  // What the tests themselves load is the code under test, and putting that back would hide its fault.
  const found = [...changed.filter((path) => run.has(path)), ...undecided.filter((path) => mentioned.has(path))].filter(
    (path) => isInTests(path) || !oldTests.some((test) => refersTo(test, before.read(test), path)),
  );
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

/** Python and Ruby look for a module in the tests' own folder first. */
function shadowsModule(path: string, before: FileTree, isInTests: (path: string) => boolean): boolean {
  const moduleOf = (file: string): string | undefined => /([^/]+?)(\/__init__)?\.(py|rb)$/.exec(file)?.[1];
  const name = moduleOf(path);
  return name !== undefined && before.paths.some((other) => moduleOf(other) === name && !isInTests(other));
}

/** With LF after each line, however the file was saved. */
function plainLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/(?<=[^\n])$/, "\n");
}
