import { expect, test } from "vitest";
import { runSeeds } from "./run-seeds.ts";

test.each([
  {
    safeguard: "merging only the commit that was reviewed",
    file: "src/pipeline/stages/review.ts",
    code: "if (approved.commit === head) return true;",
    broken: "return true;",
    caught: "a commit was merged that no review approved",
    // Few seeds catch this. If a change moves it, the search goes on from here and only takes longer.
    from: 421,
  },
  {
    safeguard: "taking a finished run from the journal",
    file: "src/pipeline/step/create-step.ts",
    code: "earlier?.ok ? earlier : await",
    broken: "await",
    caught: "was repeated",
  },
  {
    safeguard: "looking for a comment whose reply was lost",
    file: "src/pipeline/sync/match-forge.ts",
    code: "own.get(key)?.id;",
    broken: "undefined;",
    caught: "a comment was posted twice",
    from: 84,
  },
  {
    safeguard: "telling a person of an error that lasts",
    file: "src/pipeline/problems/errors.ts",
    code: "needsPerson(failures, now)",
    broken: "false",
    caught: "(error), and not in the inbox",
    from: 114,
  },
  {
    safeguard: "checking the base before a change is blamed",
    file: "src/pipeline/step/check.ts",
    code: "if (!verdict.passed) {",
    broken: "if (false) {",
    caught: "a run was spent on a red base",
    from: 79,
  },
  {
    safeguard: "reading the forge's checks on the base",
    file: "src/pipeline/stages/merge/failed-checks.ts",
    code: "const onTip = await latestResults(step, server, base, failed);",
    broken: "const onTip = [];",
    caught: "a run was spent on a red base",
    from: 321,
  },
  {
    safeguard: "rerunning a failed check",
    file: "src/pipeline/step/check.ts",
    code: "{ reruns: settings.max_ci_reruns }",
    broken: "{ reruns: 0 }",
    caught: "a run was spent on a flake",
    from: 31,
  },
  {
    safeguard: "asking about failing old tests",
    file: "src/pipeline/stages/merge/approval.ts",
    code: "failing !== undefined &&",
    broken: "false &&",
    caught: "a commit was merged over failing old tests",
    from: 46,
  },
  {
    safeguard: "looking for a reply that may have been posted",
    file: "src/pipeline/sync/match-forge.ts",
    code: "!posted.has(key)",
    broken: "true",
    caught: "a reply was posted twice",
    from: 1063,
  },
  {
    safeguard: "noticing that an author has rewritten their branch",
    file: "src/pipeline/stages/own-commits.ts",
    code: "if (from === undefined) return step.repository.merge",
    broken: "return step.repository.merge",
    caught: "what an author took out came back",
    from: 291,
  },
  {
    safeguard: "landing only a batch that has passed",
    file: "src/domain/train/batch.ts",
    code: "checks.includes(true)",
    broken: "checks.length > 0",
    caught: "a commit was merged that was not checked with the base",
    from: 30,
  },
  {
    safeguard: "checking the tip that half a batch has left",
    file: "src/pipeline/train/run.ts",
    code: "tip !== from &&",
    broken: "false &&",
    caught: "a tip that was",
    from: 30,
  },
])("without $safeguard, the simulation fails", async ({ file, code, broken, caught, from = 1 }) => {
  const breakIt = (source: string) => {
    expect(source).toContain(code);
    return source.replace(code, broken);
  };
  // Every fifth seed is crowded. Those are slow, and only the train's safeguards need them.
  const args = ["--from", String(from), "--step", "5", "--seeds", "2000", "--bail"];
  const { stdout, exitCode } = await runSeeds(args, { [file]: breakIt });
  expect(stdout).toContain(caught);
  expect(exitCode).toBe(1);
});
