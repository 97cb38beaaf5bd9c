import { posix } from "node:path";
import { z } from "zod";

// The files that test runners and build tools find by their name.

/** All of such a file bears on which tests run, and how. */
const SETTINGS = [
  /^(GNUmakefile|[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|Rakefile)$|\.(mk|rake)$/,
  /^(jest|vitest|ava|karma|playwright|cypress|wdio|web-test-runner)[.-](.*\.)?(config|conf|setup|workspace|projects)\./,
  /^(\.(mocharc|taprc|nycrc|c8rc)(\..*)?|mocha\.opts|jasmine\.json|setupTests\..*|bunfig\.toml|turbo\.json)$/,
  /^(\.?pytest\.(ini|toml)|\.coveragerc|(noxfile|sitecustomize|usercustomize|pytest|unittest)\.py)$/,
  /^(\.rspec|(spec|rails|test)_helper\.rb|\.simplecov|nextest\.toml)$/,
  /^(mvnw|gradlew|maven\.config|jvm\.config|junit-platform\.properties|testng\.xml)$/,
];
const SETTINGS_FOLDER = /(^|\/)(\.cargo\/config|node_modules\/\.bin\/|__mocks__\/)/;

/** A file that holds the tests' settings among other things, such as dependencies. */
interface Manifest {
  name: RegExp;
  /** What of it bears on the tests. */
  parts(text: string): string[];
  /** The parts list the project's packages, so only the loss or exclusion of one can hide tests. */
  listsPackages?: true;
  /** The new text with the old one's parts. Without this, the whole old file comes back. */
  splice?(before: string, after: string): string | undefined;
}

const PACKAGE_KEYS = ["scripts", "config", "jest", "mocha", "ava", "tap", "c8", "nyc", "vitest", "wireit"];
const PYTHON_SECTION =
  /^\s*\[+\s*(tool\s*\]|aliases|coverage|tox|testenv|.*pytest|tool\.["']?(coverage|tox|poe|taskipy|pdm\.scripts|hatch\.envs\..*\.scripts))/;

const GRADLE_DEPENDENCIES = /^([ \t]*)dependencies \{\n[\s\S]*?^\1\}/gm;
/** A line about tests, with the block below it. */
const GRADLE_TESTS = /^(?!.*[Vv]ersion)([ \t]*).*\b([Tt]ests?|check)\b.*\n(?:\1[ \t].*\n|\n(?=\1[ \t]))*/gm;
const COMMENT = /<!--[\s\S]*?-->|^[ \t]*(#|\/\/).*/gm;

const MANIFESTS: readonly Manifest[] = [
  {
    name: /^package\.json$/,
    parts: (text) => Object.entries(pick(text, true)).map((entry) => JSON.stringify(entry)),
    splice: (before, after) =>
      parseJson(after) && `${JSON.stringify({ ...pick(after, false), ...pick(before, true) }, null, 2)}\n`,
  },
  {
    name: /^(pyproject\.toml|setup\.cfg)$/,
    parts: (text) => sections(text, true),
    splice: (before, after) => [...sections(after, false), ...sections(before, true)].join("\n\n").concat("\n"),
  },
  { name: /^vite\.config\./, parts: matching(/^([ \t]*)["']?test["']?:.*\{\n[\s\S]*?^\1\}|\btest["']?\s*[:,].*/gm) },
  { name: /^tox\.(ini|toml)$/, parts: (text) => [text.replace(/^(deps|requires)\s*=.*\n([ \t\]].*\n)*/gm, "")] },
  { name: /^tsconfig.*\.json$/, parts: matching(/"(include|exclude|files)"\s*:\s*\[[^\]]*\]/g) },
  {
    name: /^\.(npmrc|yarnrc(\.yml)?)$/,
    parts: matching(/^.*(script|node.?options|workspace|if-present|yarn.?path).*/gim),
  },
  {
    name: /^Cargo\.toml$/,
    parts: matching(
      /^\s*((auto|doc)?tests?|harness)\s*=.*|^\s*(default-members|exclude)\s*=[^\]]*|^\[\[test\]\][^[]*/gm,
    ),
  },
  {
    name: /^pom\.xml$/,
    parts: matching(/-(surefire|failsafe)-plugin[\s\S]*?<\/plugin>|<[\w.]*(test|skip)[\w.]*(?<!version)>[^<]*/gi),
  },
  {
    name: /\.gradle(\.kts)?$|^gradle\.properties$/,
    parts: (text) => matching(GRADLE_TESTS)(text.replace(GRADLE_DEPENDENCIES, "")),
  },
  packageList(/^package\.json$/, /"workspaces"\s*:[^\]]*/g),
  packageList(/^Cargo\.toml$/, /^\s*members\s*=[^\]]*/gm),
  packageList(/^pom\.xml$/, /<modules>[\s\S]*?<\/modules>/g),
  packageList(/^(pnpm-workspace\.yaml|go\.work|settings\.gradle(\.kts)?)$/, /^\s*(- |use\b|\.\/|include\b).*/gm),
];

export function isRunnerSettings(path: string): boolean {
  return isHook(path) || SETTINGS_FOLDER.test(path) || SETTINGS.some((pattern) => pattern.test(posix.basename(path)));
}

/** pytest loads it from any folder, and it can then act on every test. */
export function isHook(path: string): boolean {
  return posix.basename(path) === "conftest.py";
}

export function isManifest(path: string): boolean {
  return manifestsOf(path).length > 0;
}

/** What of a manifest bears on the tests, as text. Its scripts are left out, since the check may run few of them. */
export function testSettingsIn(path: string, text: string): string {
  return manifestsOf(path)
    .flatMap(({ parts, listsPackages }) => (listsPackages ? [] : parts(text)))
    .filter((part) => !part.startsWith('["scripts",'))
    .join("\n");
}

/**
 * How to undo what a change did to the tests' settings in a manifest: by this text, or else by the whole old file.
 * Undefined if it did nothing to them.
 */
export function manifestUndo(path: string, before: string, after: string): { text?: string } | undefined {
  const altered = manifestsOf(path).filter(({ parts, listsPackages }) => {
    const [old, now] = [parts(before), parts(after)];
    if (!listsPackages) return old.join("\n") !== now.join("\n");
    return old.some((part) => !now.includes(part)) || now.some((part) => part.startsWith("!") && !old.includes(part));
  });
  if (altered.length === 0) return undefined;
  return altered.length === 1 && after !== "" ? { text: altered[0]?.splice?.(before, after) } : {};
}

function manifestsOf(path: string): Manifest[] {
  return MANIFESTS.filter(({ name }) => name.test(posix.basename(path)));
}

function matching(pattern: RegExp): (text: string) => string[] {
  return (text) => text.replace(COMMENT, "").match(pattern) ?? [];
}

function packageList(name: RegExp, list: RegExp): Manifest {
  const parts = (text: string): string[] =>
    matching(list)(text)
      .join(" ")
      .match(/[\w./*@:!-]+/g) ?? [];
  return { name, parts, listsPackages: true };
}

function parseJson(text: string): Record<string, unknown> | undefined {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text.trim()));
  } catch {
    return undefined;
  }
}

/** The keys of a `package.json` that bear on the tests, or all the others. */
function pick(text: string, ofTests: boolean): Record<string, unknown> {
  const entries = Object.entries(parseJson(text) ?? {});
  return Object.fromEntries(entries.filter(([key]) => PACKAGE_KEYS.includes(key) === ofTests));
}

/** The same for the sections of a TOML or INI file. What comes before the first counts only if it names pytest. */
function sections(text: string, ofTests: boolean): string[] {
  return text
    .split(/^(?=[ \t]*\[+[ \t]*[A-Za-z][\w.:"' -]*\]+[ \t]*(?:#.*)?\r?$)/m)
    .map((section) => section.trim())
    .filter(
      (section) => section !== "" && (PYTHON_SECTION.test(section) || /^tool\.pytest/m.test(section)) === ofTests,
    );
}
