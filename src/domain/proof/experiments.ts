import type { Settings } from "../settings.ts";
import { commandLine } from "../text/shell.ts";
import { altersOldTests, type TestChange } from "./test-changes.ts";
import { mayBeShared } from "./test-paths.ts";

// Which trees to build from a change and its base, and what to run in each.

/** The file becomes this text, or what it is in the commit `from`. With neither, or if that commit lacks it, it goes. */
export interface FileEdit {
  path: string;
  from?: string;
  text?: string;
}

/** One command to run on `commit` with these edits. */
export interface Trial {
  commit: string;
  edits: readonly FileEdit[];
  /** For `test_command`. Without them, `check_command` runs. */
  files?: readonly string[];
}

export interface Experiment {
  /** The files that it is about. */
  files: readonly string[];
  /** It passes if one of these does. */
  trials: readonly Trial[];
  /** A failure shows nothing unless all of these pass. */
  controls: readonly (Trial & { on: "base" | "change" })[];
}

export interface Commits {
  base: string;
  head: string;
}

type Commands = Pick<Settings, "test_command">;

/** More would risk the limit on a command's length. */
const MAX_FILES = 200;

/** The base, with the change's tests. Undefined if the change adds or alters none. */
export function newTestsExperiment(
  changes: readonly TestChange[],
  { base, head }: Commits,
  commands: Commands,
): Experiment | undefined {
  const tests = changes.filter(({ inTestPaths }) => inTestPaths);
  const present = tests.filter(({ status }) => status !== "deleted");
  if (present.length === 0) return undefined;
  const files = canUseTestCommand(changes, commands) ? pathsOf(present) : undefined;
  const old = pathsOf(present.filter(({ status }) => status === "altered"));
  const onBase = { on: "base", commit: base, edits: [], files: files && old } as const;
  // A new file cannot run on the base, so only the change can show that `test_command` is able to pass it.
  const onChange = { on: "change", commit: head, edits: [], files } as const;
  // The base's definition may name a test that has been moved, and would then fail for want of it.
  const swapped = changes.some(({ kind }) => kind === "definition") ? present : tests;
  return {
    files: pathsOf(present),
    trials: [{ commit: base, edits: swapped.map(({ path }) => ({ path, from: head })), files }],
    controls: [
      ...(!files || old.length > 0 ? [onBase] : []),
      ...(files && files.length > old.length ? [onChange] : []),
    ],
  };
}

/** The change, with the base's tests and check definition but for the `exempt` files. Undefined if that is the change. */
export function oldTestsExperiment(
  changes: readonly TestChange[],
  exempt: readonly string[],
  { base, head }: Commits,
  commands: Commands,
): Experiment | undefined {
  const separable = changes.filter(({ kind }) => kind !== "inline");
  const undone = separable.filter((change) => altersOldTests(change) && !exempt.includes(change.path));
  if (undone.length === 0) return undefined;
  const usesFiles = canUseTestCommand(undone, commands) && !undone.some(({ silences }) => silences);
  const files = usesFiles ? pathsOf(undone) : undefined;
  const edits = undone.map(({ path, restored }) => (restored ? { path, text: restored } : { path, from: base }));

  // New tests may need a helper that has just been put back, or clash with a test that they replace. Yet a command
  // may name them, so it takes a failure both with and without them to blame the change.
  const newer = separable.filter(
    (change) => !undone.includes(change) && (!altersOldTests(change) || change.kind === "case"),
  );
  const withNewer = { commit: head, edits, files };
  const alone = { ...withNewer, edits: [...edits, ...newer.map(({ path }) => ({ path }))] };
  const trials = newer.length === 0 ? [alone] : exempt.length > 0 ? [withNewer, alone] : [alone, withNewer];
  return { files: pathsOf(undone), trials, controls: [{ on: "base", commit: base, edits: [], files }] };
}

/** `test_command` with the files in place of `{files}`. Quotes around that are dropped, since each file gets its own. */
export function withFiles(command: string, files: readonly string[]): string {
  const words = commandLine(files.map((file) => (file.startsWith("-") ? `./${file}` : file)));
  return command.replace(/(["']?)\{files\}\1/g, () => words);
}

function canUseTestCommand(changes: readonly TestChange[], { test_command }: Commands): boolean {
  const onlyCases = changes.every(({ kind, path }) => (kind === "case" && !mayBeShared(path)) || kind === "inline");
  return test_command !== undefined && onlyCases && changes.length <= MAX_FILES;
}

function pathsOf(changes: readonly TestChange[]): string[] {
  return changes.map(({ path }) => path);
}
