import { posix } from "node:path";
import picomatch from "picomatch";

/** Parentheses are literal, as in the folder `(shop)`. */
const GLOB_OPTIONS = { dot: true, nonegate: true, noextglob: true };

const TEST_CASES = [
  /(\.(test|spec)|[-_]test)\.[cm]?[jt]sx?$|^test\.[cm]?[jt]s$/,
  /^test_.*\.(py|rb|sh)$|^tests\.py$/,
  /[._](test|spec)\.(py|go|rb|sh)$/,
  /(Tests?|IT)\.(java|kt)$/,
];
/** Other tests may rely on such a file, whatever the rest of its name. */
const SHARED = /(^|[._-])(helpers?|utils?|common|base|support|shared)[._-]|^(Abstract|Base)/;
const FIXTURE_FOLDER = /(^|\/)(_*fixtures?_*|test_?data|_*snapshots_*|resources)\//;
const DEPENDENCY_FILE =
  /(^|\/)(([^/]*(requirements|constraints)[^/]*|requirements\/[^/]+)\.(txt|in)|[^/]*\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.(mod|sum)|Gemfile|Pipfile)$/;

/** As in `.gitignore`: a pattern with no slash matches at any depth, and a folder stands for all that it holds. */
export function globMatcher(pattern: string): (path: string) => boolean {
  const trimmed = pattern.replace(/\/+$/, "");
  const glob = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
  const escaped = glob.replace(/[()]/g, "\\$&");
  const matches = picomatch([escaped, `${escaped}/**`], GLOB_OPTIONS);
  return (path) => path === glob || matches(path);
}

/** Whether a path is in `test_paths`. The last pattern that matches decides, so `!` takes paths out again. */
export function testPathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const rules = patterns.map((pattern) => ({
    includes: !pattern.startsWith("!"),
    matches: globMatcher(pattern.replace(/^!/, "")),
  }));
  return (path) => rules.findLast(({ matches }) => matches(path))?.includes ?? false;
}

/** Whether its name shows that a runner can be given this file. Any other test file may be a helper or a fixture. */
export function isTestCase(path: string): boolean {
  return !isFixture(path) && TEST_CASES.some((pattern) => pattern.test(posix.basename(path)));
}

export function mayBeShared(path: string): boolean {
  return SHARED.test(posix.basename(path));
}

export function isFixture(path: string): boolean {
  return FIXTURE_FOLDER.test(path);
}

export function listsDependencies(path: string): boolean {
  return DEPENDENCY_FILE.test(path);
}
