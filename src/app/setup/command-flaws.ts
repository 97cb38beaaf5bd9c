import { posix } from "node:path";
import { type TracedCommand, withoutWrappers } from "../../domain/commands/trace-command.ts";

export type FlawKind = "watches" | "rewrites" | "publishes" | "fails";

/** Why a command cannot be used as a check. */
export interface Flaw {
  kind: FlawKind;
  /** The command at fault, which may be deep in a script. */
  command: string;
}

/** Each completes a sentence whose subject is the command at fault. */
export const FLAW_TEXT: Readonly<Record<FlawKind, string>> = {
  watches: "watches for changes and never ends",
  rewrites: "rewrites files",
  publishes: "publishes",
  fails: "only fails",
};

/** These assume CI=true, under which a bare `vitest` or `react-scripts test` runs once. */
const FLAW_PATTERNS: readonly { kind: FlawKind; when: RegExp; unless?: RegExp }[] = [
  { kind: "watches", when: / --watch(=true)?( |$)/, unless: / --(watch[= ]false|no-watch)\b|^vitest( .*)? (--)?run\b/ },
  { kind: "watches", when: / --watch-?all(=true)?( |$)/i, unless: / --(watch-?all[= ]false|no-watch-?all)\b/i },
  { kind: "watches", when: /^(tsc|vue-tsc|_?mocha|ava|tap|vitest|rollup|webpack|babel|sass)( .*)? -w( |$)/ },
  { kind: "watches", when: /^(vitest (watch|dev)|(cargo|dotnet|tsx|gotestsum) watch|cypress open)( |$)/ },
  { kind: "watches", when: /^(nodemon|watch|watchexec|entr|onchange|chokidar|tsc-watch|ptw|pytest-watch(er)?)( |$)/ },
  { kind: "watches", when: / --(watch-path|looponfail|no-single-run)\b|^gradlew? .*(--continuous|-t)( |$)/ },
  { kind: "watches", when: /^playwright test .*--ui\b/ },
  { kind: "watches", when: /^ng test\b/, unless: / --(watch[= ]false|no-watch)\b/ },
  { kind: "rewrites", when: / --(fix|write|apply|apply-unsafe|autocorrect|updateSnapshot|update-snapshots?)( |$)/ },
  { kind: "rewrites", when: /^(prettier|gofmt|gofumpt|goimports|shfmt)( .*)? -w( |$)|^clang-format( .*)? -i( |$)/ },
  { kind: "rewrites", when: /^(jest|vitest)( .*)? (-u|--update)( |$)/ },
  {
    kind: "rewrites",
    when: /^(black|isort|oxfmt|ruff format|(cargo|go|deno|dprint|terraform) fmt)( |$)/,
    unless: / (--?check|--diff|-c|--list-different)\b/,
  },
  {
    kind: "publishes",
    when: /^((npm|pnpm|yarn|cargo|changeset|lerna) publish|(git|docker) push|twine upload|semantic-release|codecov|coveralls|\S+ deploy)( |$)/,
    unless: / --dry-run\b|^(echo|prisma|mkdir|cd|rm) /,
  },
];

const NO_OPS = ["", "echo", "printf", "exit", "true", "false", ":", "cd"];

/** The command as one line, without wrappers such as `npx` or the program's directory. */
export function plainText({ words }: TracedCommand): string {
  const [program = "", ...args] = withoutWrappers(words);
  return [posix.basename(program), ...args].join(" ").replace(/^python[\d.]* -m |^(yarn|pnpm) (?!run |publish\b)/, "");
}

/** Leaves out no-ops such as `echo`, and commands that only call a script or a make target. */
export function workOf(trace: readonly TracedCommand[]): TracedCommand[] {
  return trace.filter(({ words, delegates }) => !delegates && !NO_OPS.includes(words[0] ?? ""));
}

export function flawsOf(trace: readonly TracedCommand[]): Flaw[] {
  const texts = workOf(trace).map(plainText);
  // Formatting followed by `git diff --exit-code` is a valid check.
  const compares = texts.some((text) => /^git diff.* --(exit-code|quiet)\b/.test(text));
  const patterns = FLAW_PATTERNS.filter(({ kind }) => kind !== "rewrites" || !compares);
  const flaws = texts.flatMap((command) =>
    patterns.flatMap(({ kind, when, unless }) =>
      when.test(command) && !unless?.test(command) ? [{ kind, command }] : [],
    ),
  );
  const failure = trace.find(
    (command) =>
      /^(false|exit [1-9]\d*)$/.test(plainText(command)) &&
      !command.optional &&
      trace.every(({ task, words }) => task !== command.task || NO_OPS.includes(words[0] ?? "")),
  );
  return failure ? [...flaws, { kind: "fails", command: plainText(failure) }] : flaws;
}
