import { posix, resolve } from "node:path";
import { readManifest } from "../../domain/commands/package-scripts.ts";
import { type TracedCommand, traceCommand } from "../../domain/commands/trace-command.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Environment } from "../../process/environment.ts";
import { findProgram, isWithin } from "../../process/paths.ts";
import { runProcess } from "../../process/run.ts";
import type { ProjectFiles } from "./project-files.ts";

export const COMMAND_NAMES = ["setup_command", "check_command", "test_command", "teardown_command"] as const;
type CommandName = (typeof COMMAND_NAMES)[number];

export interface MissingProgram {
  setting: CommandName;
  program: string;
  /** False where an earlier command might install it. */
  certain: boolean;
}

interface Search {
  commands: Pick<Settings, CommandName>;
  /** `workspace.copy_files`. */
  copies: readonly string[];
  root: string;
  files: ProjectFiles;
  env: Environment;
}

const BUILTINS = new Set(
  `. : [ [[ alias bg break cd command continue declare echo eval exec exit export false fg getopts hash jobs kill local
  popd printf pushd pwd read readonly return set shift shopt source test time times trap true type typeset ulimit umask
  unalias unset wait`.split(/\s+/),
);

/** Inside a script or a target, any other name may be a program of the project's own dependencies. */
const SYSTEM_PROGRAMS =
  /^(node|npm|npx|pnpm|yarn|bunx?|deno|make|just|docker|cargo|go|golangci-lint|python3?|uv|poetry|mvn|gradle|cmake|shellcheck|ruby|bundle|php|composer|dotnet)$/;

/** These may put any program on PATH. `npm ci` and the like put none there. */
const INSTALLERS = [
  /^(pip3?|pipx|uv|gem|bundle|cargo|go|apt|apt-get|dnf|yum|apk|brew|conda|mamba|mise|asdf|volta|rustup|sudo) (.* )?(install|add)\b/,
  /^(make|cmake) .*\binstall\b|^corepack (enable|install|prepare)\b/,
  /^(npm|pnpm|yarn|bun) (.* )?(-g|--global|global|link)( |$)/,
];
/** Scripts are written by hand, so no earlier build step creates them. */
const SCRIPT = /\.(sh|bash|py)$|\/(gradlew|mvnw)$/;
const PYTHON_TOOLS = ["pytest", "tox", "nox", "mypy", "ruff", "flake8", "black", "coverage"];

/** The programs that the commands need and a fresh workspace will lack. It prefers a miss to a false alarm. */
export async function missingPrograms(search: Search): Promise<MissingProgram[]> {
  const traceOf = (name: CommandName): TracedCommand[] => traceCommand(search.commands[name] ?? "", search.files);
  const missing = new Map<string, MissingProgram>();
  for (const setting of COMMAND_NAMES) {
    const trace = traceOf(setting);
    const setup = setting === "setup_command" ? undefined : traceOf("setup_command");
    const functions = [...(search.commands[setting] ?? "").matchAll(/([\w-]+)\s*\(\)/g)].map(([, name]) => name);
    for (const [at, command] of trace.entries()) {
      if (changesPath(command)) break;
      const program =
        command.optional || functions.includes(command.words[0]) ? undefined : await missingProgram(command, search);
      if (program === undefined || missing.has(program)) continue;
      const earlier = [...(setup ?? []), ...trace.slice(0, at)];
      const certain = !earlier.some((each) => mayCreate(each, program)) && !(setup ?? earlier).some(isScript);
      if (certain || !program.includes("/")) missing.set(program, { setting, program, certain });
    }
  }
  return [...missing.values()];
}

function changesPath({ setsPath, words: [first = ""] }: TracedCommand): boolean {
  return setsPath || [".", "source", "eval"].includes(first);
}

async function missingProgram({ words, task, folder }: TracedCommand, search: Search): Promise<string | undefined> {
  const { root, files, env } = search;
  const [program = "", option, module = ""] = withoutPlainWrappers(words);
  if (program === "" || BUILTINS.has(program) || /[$`*?~]/.test(program)) return undefined;
  if (program.includes("/")) return task === undefined && isMissingFile(program, folder, search) ? program : undefined;
  if (task !== undefined && (!SYSTEM_PROGRAMS.test(program) || isDependency(program, folder, files))) return undefined;
  const found = findProgram(program, root, env);
  if (!found) return program;
  const runsTool =
    task === undefined && /^python[\d.]*$/.test(program) && option === "-m" && PYTHON_TOOLS.includes(module);
  return runsTool && !(await hasModule(found, module, env)) ? module : undefined;
}

/** Strips wrappers such as `env`, which find the next word on PATH. `npx` doesn't, so it stays. */
function withoutPlainWrappers(words: readonly string[]): readonly string[] {
  const [first = "", ...rest] = words;
  if (!["env", "exec", "time", "nice", "nohup", "timeout"].includes(first)) return words;
  const start = rest.findIndex((word, at) => !/^(-|\d|\w+=)/.test(word) && !/^-[usC]$/.test(rest[at - 1] ?? ""));
  return start < 0 ? [] : withoutPlainWrappers(rest.slice(start));
}

function isMissingFile(program: string, folder: string, { root, files, copies, env }: Search): boolean {
  if (/[$~]/.test(folder)) return false;
  const path = resolve(root, folder, program);
  // A listed path may be a folder: a submodule, a link or a copy.
  const isInWorkspace =
    !isWithin(path, root) || [...files.paths, ...copies].some((each) => isWithin(path, resolve(root, each)));
  return !isInWorkspace || findProgram(path, root, env) === undefined;
}

function isDependency(program: string, folder: string, files: ProjectFiles): boolean {
  return [folder, "."].some((at) => {
    const manifest = readManifest(files, at);
    return program in { ...manifest?.dependencies, ...manifest?.devDependencies };
  });
}

function mayCreate({ words, redirects }: TracedCommand, program: string): boolean {
  const [first = "", ...args] = words;
  const written = /^(cp|ln|mv|install|chmod|curl|wget|cc|gcc|go|tee)$/.test(first)
    ? [...args, ...redirects]
    : redirects;
  if (written.some((path) => posix.basename(path) === posix.basename(program))) return true;
  // Any tool may build a file, or fetch one.
  if (program.includes("/")) return !SCRIPT.test(program) && first !== "" && !BUILTINS.has(first);
  const text = withoutPlainWrappers(words)
    .join(" ")
    .replace(/^\S*\//, "")
    .replace(/^python[\d.]* -m /, "");
  return INSTALLERS.some((installer) => installer.test(text));
}

/** A setup script may install anything. */
function isScript({ words: [first = ""], delegates }: TracedCommand): boolean {
  return !delegates && (first.includes("/") || /^(ba|z)?sh$/.test(first));
}

/** Asks Python where the module is, without importing it. */
async function hasModule(python: string, module: string, env: Environment): Promise<boolean> {
  const code = `import importlib.util, sys; sys.exit(0 if importlib.util.find_spec("${module}") else 3)`;
  const ending = await runProcess({
    argv: [python, "-B", "-c", code],
    directory: "/",
    env: { PATH: env.PATH, HOME: env.HOME },
    signal: new AbortController().signal,
    timeoutMs: 10_000,
    onLine: () => {},
  });
  return ending.kind !== "exited" || ending.code !== 3;
}
