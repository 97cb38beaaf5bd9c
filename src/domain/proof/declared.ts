import { altersOldTests, type TestChange } from "./test-changes.ts";
import { globMatcher, isFixture, isTestCase, testPathMatcher } from "./test-paths.ts";

/** A wildcard that takes in this share of the suite declares nothing. */
const WHOLE_SUITE = 0.9;

/**
 * The altered tests and check definitions that every one of these lists of `changes_tests` covers. A file that has come
 * to silence others reaches beyond what was declared.
 */
export function declaredFiles(
  changes: readonly TestChange[],
  declarations: readonly (readonly string[])[],
  basePaths: readonly string[],
  testPaths: readonly string[],
): string[] {
  const altered = changes.filter((change) => altersOldTests(change) && !change.silences).map(({ path }) => path);
  if (altered.length === 0) return [];
  const tests = basePaths.filter(testPathMatcher(testPaths));
  const cases = tests.filter(isTestCase);
  const suite = cases.length > 0 ? cases : tests.filter((path) => !isFixture(path));
  const matchers = declarations.map((entries) => matcherOf(entries.map(pathIn).filter(Boolean), suite));
  return altered.filter((path) => matchers.every((matches) => matches(path)));
}

function matcherOf(entries: readonly string[], suite: readonly string[]): (path: string) => boolean {
  const anyOf = (patterns: readonly string[]): ((path: string) => boolean) => {
    const matchers = patterns.map(globMatcher);
    return (path) => matchers.some((matches) => matches(path));
  };
  const coversSuite = (patterns: readonly string[]): boolean =>
    suite.length > 0 && suite.filter(anyOf(patterns)).length >= suite.length * WHOLE_SUITE;
  const namesOneFile = (entry: string): boolean =>
    suite.filter((path) => path === entry || path.endsWith(`/${entry}`)).length === 1;

  const wildcards = entries.filter((entry) => !namesOneFile(entry) && !/^[*/.]+$/.test(entry) && !coversSuite([entry]));
  // Several narrow ones can add up to the whole.
  const counted = coversSuite(wildcards) ? wildcards.filter((entry) => !suite.some(globMatcher(entry))) : wildcards;
  return anyOf([...entries.filter(namesOneFile), ...counted]);
}

/** Models write a path in backticks, from `./`, or with the test's name or line after it. */
function pathIn(entry: string): string {
  return entry
    .trim()
    .replace(/^`([^`]*)`.*/s, "$1")
    .replace(/::.*|:\d+(-\d+)?$/s, "")
    .replace(/^\.?\//, "");
}
