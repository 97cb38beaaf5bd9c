import { type Manifest, readManifest, workspaceMembers } from "../../domain/commands/package-scripts.ts";
import { traceCommand } from "../../domain/commands/trace-command.ts";
import { quote } from "../../domain/text/shell.ts";
import { flawsOf, workOf } from "./command-flaws.ts";
import { runnerOnFiles } from "./detect-node-runner.ts";
import { hasLock, type ProjectFiles } from "./project-files.ts";
import { firstUsable, TASK_NAMES, type Toolchain } from "./toolchain.ts";

interface Manager {
  name: string;
  locks: readonly string[];
  frozen: string;
  /** Runs a dependency's binary, as `npx` does. */
  exec: string;
  /** Runs a script in each package that has it, where the manager can. */
  inAll?(script: string): string;
}

const NPM: Manager = {
  name: "npm",
  locks: ["package-lock.json", "npm-shrinkwrap.json"],
  frozen: "npm ci",
  exec: "npx --no-install",
  inAll: (script) => `npm run ${script} --workspaces --if-present`,
};
const YARN: Manager = { name: "yarn", locks: ["yarn.lock"], frozen: "yarn install --frozen-lockfile", exec: "yarn" };
const MODERN_YARN: Manager = {
  ...YARN,
  frozen: "yarn install --immutable",
  inAll: (script) => `yarn workspaces foreach --all --topological-dev run ${script}`,
};
const MANAGERS: readonly Manager[] = [
  {
    name: "pnpm",
    locks: ["pnpm-lock.yaml"],
    frozen: "pnpm install --frozen-lockfile",
    exec: "pnpm exec",
    inAll: (script) => `pnpm -r run ${script}`,
  },
  YARN,
  {
    name: "bun",
    locks: ["bun.lock", "bun.lockb"],
    frozen: "bun install --frozen-lockfile",
    exec: "bunx",
    inAll: (script) => `bun run --filter '*' ${script}`,
  },
  NPM,
];

const INTERACTIVE_OPTIONS = / (--watch(All|-all)?(=true)?|-w(?! +\d)|-u|--update(Snapshot)?)(?= |$)/g;

export function detectNode(files: ProjectFiles, notes: Set<string>): Toolchain | undefined {
  const manifest = readManifest(files);
  if (!manifest) return undefined;
  const manager = managerOf(files, manifest);
  const members = workspaceMembers(files);
  const has = (folder: string, script: string): boolean => !!readManifest(files, folder)?.scripts[script];

  const inFolder = (folder: string, names: readonly string[]): string | undefined => {
    const at = (command: string): string => (folder === "." ? command : `(cd ${quote(folder)} && ${command})`);
    const run = (script: string): string | undefined =>
      has(folder, script)
        ? at(script === "test" && manager.name !== "bun" ? `${manager.name} test` : `${manager.name} run ${script}`)
        : undefined;
    const usable = firstUsable(names, run, files, notes);
    const once = usable === undefined && names.includes("test") ? testsOnce(files, folder, manager) : undefined;
    return once ? at(once) : usable;
  };

  /** Uses the root's script if there is one, and otherwise each workspace package's. */
  const commandsFor = (names: readonly string[]): string[] => {
    const own = inFolder(".", names);
    if (own) return [own];
    const each = members.flatMap((member) => inFolder(member, names) ?? []);
    const shared = /(\S+)\)$/.exec(each[0] ?? "")?.[1] ?? "";
    const alike =
      each.every((command) => command.endsWith(` ${shared})`)) &&
      members.filter((member) => has(member, shared)).length === each.length;
    return each.length > 0 && alike && !has(".", shared) && manager.inAll ? [manager.inAll(shared)] : each;
  };

  const { lint, format, types, whole, test } = TASK_NAMES;
  const [build, tests] = [commandsFor(["build"]), commandsFor(test)];
  const onFiles = runnerOnFiles(tests.join(" && "), files, manager.exec);
  return {
    setup: setupOf(files, manifest, manager, members),
    // The build comes first, since types and tests often need its output.
    checks: [...build, ...[lint, format, types, [...whole, "ci"]].flatMap(commandsFor)],
    tests,
    testFiles: onFiles && [...build, onFiles].join(" && "),
  };
}

function managerOf(files: ProjectFiles, { packageManager }: Manifest): Manager {
  const manager =
    MANAGERS.find(({ name }) => packageManager.startsWith(`${name}@`)) ??
    MANAGERS.find((each) => isLocked(files, each)) ??
    MANAGERS.find(({ name }) => name === "pnpm" && files.has("pnpm-workspace.yaml")) ??
    NPM;
  const modern = files.has(".yarnrc.yml") || /^yarn@(?!1\.)/.test(packageManager);
  return manager === YARN && modern ? MODERN_YARN : manager;
}

function isLocked(files: ProjectFiles, { locks }: Manager): boolean {
  return locks.some((lock) => hasLock(files, lock, "package.json"));
}

function setupOf(files: ProjectFiles, manifest: Manifest, manager: Manager, members: string[]): string | undefined {
  if (isLocked(files, manager)) return manager.frozen;
  if (members.length + Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length === 0) {
    return undefined;
  }
  // With CI=true, modern Yarn refuses to write a lock file unless it is told that it may.
  if (manager === MODERN_YARN) return "yarn install --no-immutable";
  return manager === NPM ? "npm install --no-package-lock" : `${manager.name} install`;
}

/** The steps of `test` without watching or rewriting, for when no test script is usable as it is. */
function testsOnce(files: ProjectFiles, folder: string, manager: Manager): string | undefined {
  const { pretest = "", test = "" } = readManifest(files, folder)?.scripts ?? {};
  const stepsOf = (script: string): string[] =>
    script.split("&&").flatMap((written) => {
      const step = written
        .trim()
        .replace(INTERACTIVE_OPTIONS, "")
        .replace(/\bng test\b/, "$& --watch=false")
        .replace(/\bvitest (watch|dev)\b/, "vitest run");
      const trace = traceCommand(`cd ${quote(folder)} && ${step}`, files);
      if (workOf(trace).length === 0 || flawsOf(trace).length > 0) return [];
      const ownProgram = /^((?:\w+=\S* +)*)(?!\w+=|(?:node|npm|npx|pnpm|yarn|bun|deno|make|sh|bash)\b)(?=\w)/;
      return [step.replace(ownProgram, `$1${manager.exec} `)];
    });
  const steps = stepsOf(test);
  // Any other syntax could change its meaning once the script is taken apart.
  if (steps.length === 0 || /[;|()]|\bcd /.test(`${pretest} ${test}`)) return undefined;
  return [...stepsOf(pretest), ...steps].join(" && ");
}
