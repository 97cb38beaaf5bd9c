import type { Files } from "./model-git.ts";
import type { World } from "./world.ts";

/** Where a fault in the files shows: in `check_command`, or only in the forge's checks. */
export type Checker = "check" | "ci";

/** Faults that only a person ends. */
export const LASTING = ["push", "token", "login"] as const;

/** A file's text that fails this checker, by the fault of an issue's change or of the base. */
export const flaw = (checker: Checker, owner: number | "base") => `fails ${checker}, by ${owner}.`;

export const isFlawed = (files: Files, checker: Checker) =>
  Object.values(files).some((text) => text.startsWith(`fails ${checker},`)) ||
  (checker === "check" && (hasClash(files) || ISSUES_WITH_TESTS.some((issue) => failsOldTest(files, files, issue))));

/**
 * Two changes that each take the lock pass alone and fail together, unless a third shares it.
 * So a stack can pass though the first part of it fails.
 */
export const [TAKES_LOCK, SHARES_LOCK] = ["takes the lock", "shares the lock"];
export const lockOf = (issue: number) => `lock-${issue}`;

export function hasClash(files: Files) {
  const texts = Object.values(files);
  return texts.indexOf(TAKES_LOCK) !== texts.lastIndexOf(TAKES_LOCK) && !texts.includes(SHARES_LOCK);
}

/** Each issue has an old test on the base, which fails `check_command` on broken logic unless it has been weakened. */
export const testOf = (issue: number) => `test/issue-${issue}.test.js`;
export const logicOf = (issue: number) => `logic-${issue}`;
export const ISSUES_WITH_TESTS = [1, 2, 3, 4, 5];

export const failsOldTest = (code: Files, tests: Files, issue: number) =>
  code[logicOf(issue)] === "broken" && tests[testOf(issue)]?.startsWith("strict");

/** Somebody breaks the base or the set-up, and may mend it later. A bad token is always mended, or nothing could settle. */
export function breakSomething(world: World, withinMs: number) {
  const { random, time, git, lasting, trace } = world;
  const what = random.pick(["check", world.remote ? "ci" : "check", ...LASTING] as const);
  trace(`broken: ${what}`);
  if (what === "check" || what === "ci") pushToBase(world, { ...git.at(git.base).files, light: flaw(what, "base") });
  else lasting.add(what);
  if (what !== "token" && random.chance(0.4)) return;
  time.after(random.between(1000, withinMs), () => {
    trace(`mended: ${what}`);
    if (what === "check" || what === "ci") mendBase(world);
    else lasting.delete(what);
  });
}

export function mendAll(world: World) {
  world.trace("mended: everything");
  world.lasting.clear();
  world.allMended = true;
  mendBase(world);
}

export function mendBase(world: World) {
  const { files } = world.git.at(world.git.base);
  const isAtFault = (text: string) => text.startsWith("fails ") || (text === TAKES_LOCK && hasClash(files));
  const flawed = Object.keys(files).filter((path) => isAtFault(files[path]));
  if (flawed.length > 0) pushToBase(world, { ...files, ...Object.fromEntries(flawed.map((path) => [path, "mended"])) });
}

function pushToBase({ git }: World, files: Files) {
  git.setBranch("main", git.commit(files, [git.base]));
}
