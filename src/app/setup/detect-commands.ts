import { posix } from "node:path";
import { readMakeRules } from "../../domain/commands/make-rules.ts";
import { workspaceMembers } from "../../domain/commands/package-scripts.ts";
import { type TracedCommand, traceCommand } from "../../domain/commands/trace-command.ts";
import { quote } from "../../domain/text/shell.ts";
import { plainText, workOf } from "./command-flaws.ts";
import { detectCargo, detectCmake, detectGo, detectJvm } from "./detect-compiled.ts";
import { detectNode } from "./detect-node.ts";
import { detectPython } from "./detect-python.ts";
import { detectRuby } from "./detect-ruby.ts";
import { filesIn, type ProjectFiles } from "./project-files.ts";
import { type DetectToolchain, firstUsable, TASK_NAMES, type Toolchain } from "./toolchain.ts";

export interface Commands {
  setup: string | undefined;
  check: string | undefined;
  /** For `test_command`. */
  test: string | undefined;
  /** What was left out, and why. */
  notes: readonly string[];
}

const TOOLCHAINS: readonly DetectToolchain[] = [
  detectNode,
  detectCargo,
  detectGo,
  detectPython,
  detectJvm,
  detectCmake,
  detectRuby,
];

const SUBPROJECT_MANIFEST =
  /^((?:(?:apps|packages|services)\/)?[^/.][^/]*)\/(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|requirements\.txt|pom\.xml|build\.gradle(\.kts)?)$/;
const NOT_A_SUBPROJECT =
  /^(docs?|examples?|samples?|demos?|tests?|e2e|fixtures|templates?|bench\w*|fuzz|vendor|third.party|tools|scripts)$/;
const TEST_RUNNER = /^(jest|vitest|mocha|ava|tap|pytest|ctest|\S+ (.* )?(--)?test)\b/;

/** Arguments that don't narrow a script to some of its tests. */
const HARMLESS_OPTIONS = /^( (run|--[\w-]+(=true|=false)?))+$/;

/** Only reads files. The check is the Makefile's targets, then each language's commands that those don't cover. */
export function detectCommands(files: ProjectFiles): Commands {
  const notes = new Set<string>();
  const atRoot = new Map(TOOLCHAINS.map((detect) => [detect, detect(files, notes)]));
  const own = [...atRoot.values()].filter((toolchain) => toolchain !== undefined);
  const found = [...own, ...detectSubprojects(files, notes, (detect) => !atRoot.get(detect)?.tests.length)];
  const make = detectMake(files, notes, own.find(({ wrap }) => wrap)?.wrap);
  const all = [make, ...found];

  const steps = all.flatMap(({ checks = [], tests, runner }) => [
    ...checks.map((command): Step => ({ command, trace: traceCommand(command, files) })),
    ...tests.map((command): Step => ({ command, trace: traceCommand(command, files), runner })),
  ]);
  const kept = withoutDuplicates(steps);
  const runsTests =
    all.some(({ tests }) => tests.length > 0) ||
    kept.some(
      ({ command, trace }) =>
        /make check$/.test(command) || workOf(trace).some((each) => TEST_RUNNER.test(plainText(each))),
    );
  if (kept.length > 0 && !runsTests) notes.add("No tests were found. Add the command that runs them to check_command.");
  // A manifest with nothing to run, such as one for the docs, needs no setup, unless a Makefile may rely on it.
  const inUse = found.filter(hasSteps);
  const withTests = all.filter(({ tests }) => tests.length > 0);
  const toSetUp = inUse.length === 0 || hasSteps(make) ? found : inUse;
  return {
    setup: toSetUp.flatMap(({ setup }) => setup ?? []).join(" && ") || undefined,
    check: kept.map(({ command }) => command).join(" && ") || undefined,
    // One command cannot be given the files of several languages, and a Makefile may prepare what the tests need.
    test: withTests.length === 1 ? withTests[0]?.testFiles : undefined,
    notes: [...notes],
  };
}

function hasSteps({ checks = [], tests }: Toolchain): boolean {
  return checks.length + tests.length > 0;
}

function detectMake(files: ProjectFiles, notes: Set<string>, wrap = (command: string): string => command): Toolchain {
  const rules = readMakeRules(files);
  const commandsFor = (names: readonly string[]): string[] => {
    const command = firstUsable(names, (name) => (rules.has(name) ? `make ${name}` : undefined), files, notes);
    return command ? [wrap(command)] : [];
  };
  const { lint, format, types, whole, test } = TASK_NAMES;
  return { checks: [lint, format, types, whole].flatMap(commandsFor), tests: commandsFor(test) };
}

/** Subprojects, such as `backend` and `web`, that have tests which the root does not run. */
function detectSubprojects(
  files: ProjectFiles,
  notes: Set<string>,
  wanted: (detect: DetectToolchain) => boolean,
): Toolchain[] {
  const members = workspaceMembers(files);
  const folders = new Set(files.paths.flatMap((path) => SUBPROJECT_MANIFEST.exec(path)?.[1] ?? []));
  return [...folders]
    .filter((folder) => !NOT_A_SUBPROJECT.test(posix.basename(folder)) && !members.includes(folder))
    .flatMap((folder) =>
      TOOLCHAINS.filter(wanted).flatMap((detect): Toolchain[] => {
        const ownNotes = new Set<string>();
        const { setup, checks = [], tests = [], runner } = detect(filesIn(files, folder), ownNotes) ?? {};
        if (tests.length === 0) return [];
        for (const note of ownNotes) notes.add(`In ${folder}, ${note}`);
        const at = (command: string): string => `(cd ${quote(folder)} && ${command})`;
        return [{ setup: setup && at(setup), checks: checks.map(at), tests: tests.map(at), runner }];
      }),
    );
}

interface Step {
  command: string;
  trace: readonly TracedCommand[];
  runner?: RegExp | undefined;
}

/** Drops each step that the others cover. Smaller steps are dropped first, so the project's own full check stays. */
function withoutDuplicates(steps: readonly Step[]): Step[] {
  const kept = new Set(steps);
  for (const step of steps.toSorted((one, other) => one.trace.length - other.trace.length)) {
    const others = [...kept].filter((other) => other !== step).flatMap(({ trace }) => trace);
    if (isCoveredBy(step, others)) kept.delete(step);
  }
  return [...kept];
}

function isCoveredBy({ trace, runner }: Step, others: readonly TracedCommand[]): boolean {
  const isSame = (mine: TracedCommand, other: TracedCommand): boolean => {
    if (mine.folder !== other.folder) return false;
    const [text, otherText] = [plainText(mine), plainText(other)];
    // Only a package script or a make target can replace a language's default test command.
    if (text === otherText || (other.task !== undefined && runner?.test(otherText))) return true;
    return (
      mine.task === other.task && otherText.startsWith(text) && HARMLESS_OPTIONS.test(otherText.slice(text.length))
    );
  };
  const own = trace.filter(({ delegates, words }) => !delegates && words[0] !== "cd");
  return own.length > 0 && own.every((mine) => others.some((other) => isSame(mine, other)));
}
