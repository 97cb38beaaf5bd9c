import { posix } from "node:path";
import { quote } from "../text/shell.ts";
import type { FileTree } from "./file-tree.ts";
import { readMakeRules } from "./make-rules.ts";
import { readManifest, scriptCalls } from "./package-scripts.ts";
import { type SimpleCommand, simpleCommands } from "./shell-commands.ts";

export interface TracedCommand extends SimpleCommand {
  /** Where it runs, from the root of the checkout. */
  folder: string;
  /** The package script or make target that holds it. Undefined for the command line itself. */
  task: string | undefined;
  /** It only calls a script or a target, whose commands follow it in the trace. */
  delegates: boolean;
}

interface Place {
  files: FileTree;
  folder: string;
  /** The tasks on the way here, outermost first. */
  tasks: readonly string[];
  optional: boolean;
}

/** A program that runs its arguments as a command, such as `env` or `npx`, with its own options. */
const WRAPPER =
  /^(?:(?:env|cross-env)(?: -u \S+| -\S+| \w+=\S*)*|(?:exec|time|nice|nohup|npx|bunx|xvfb-run|c8|nyc)(?: -\S+)*|timeout(?: -\S+)* \S+|(?:npm|pnpm|yarn) exec(?: -\S+)*|(?:uv|poetry|pipenv|pdm) run(?: --(?:extra|group|with) \S+| -\S+)*|bundle exec) /;

/** Strips wrappers: `npx jest` becomes `jest`. */
export function withoutWrappers(words: readonly string[]): readonly string[] {
  const wrapper = WRAPPER.exec(words.map((word) => word.replace(/\s/g, "_")).join(" "))?.[0];
  return wrapper ? withoutWrappers(words.slice(wrapper.split(" ").length - 1)) : words;
}

/** Every command that a command line starts, in order, through package scripts and make targets. It runs nothing. */
export function traceCommand(line: string, files: FileTree): TracedCommand[] {
  return trace(line, { files, folder: ".", tasks: [], optional: false });
}

function trace(line: string, place: Place): TracedCommand[] {
  const folders = new Map([[0, place.folder]]);
  return simpleCommands(line).flatMap((command) => {
    const subshell = command.subshells.findLast((id) => folders.has(id)) ?? 0;
    const folder = folders.get(subshell) ?? place.folder;
    const [program, target = "$HOME"] = command.words;
    if (program === "cd") {
      folders.set(command.subshells.at(-1) ?? 0, posix.isAbsolute(target) ? target : posix.join(folder, target, "."));
    }
    const optional = place.optional || command.optional;
    const inner = follow(withoutWrappers(command.words), { ...place, folder, optional });
    const traced = { ...command, optional, folder, task: place.tasks.at(-1), delegates: inner !== undefined };
    return [traced, ...(inner ?? [])];
  });
}

function follow(words: readonly string[], place: Place): TracedCommand[] | undefined {
  const [program = "", option = "", script = ""] = words;
  if (/^(ba|da|z)?sh$/.test(program) && /^-\w*c$/.test(option)) return trace(script, place);
  if (program === "make") return followMake(words.slice(1), place);
  return scriptCalls(words, place.files, place.folder)?.flatMap(({ folder, name, args }) => {
    const scripts = readManifest(place.files, folder)?.scripts ?? {};
    const lines = {
      [`pre${name}`]: scripts[`pre${name}`],
      [name]: [scripts[name], ...args.map(quote)].join(" "),
      [`post${name}`]: scripts[`post${name}`],
    };
    return Object.entries(lines).flatMap(([each, line = ""]) =>
      enter(`${posix.join(folder, "package.json")} ${each}`, { ...place, folder }, (inside) => trace(line, inside)),
    );
  });
}

function followMake(args: readonly string[], place: Place): TracedCommand[] | undefined {
  const folder = args.includes("-C") ? posix.join(place.folder, args[args.indexOf("-C") + 1] ?? "", ".") : place.folder;
  const rules = readMakeRules(place.files, folder);
  // Make builds each target once, however many others need it.
  const made = new Set<string>();
  const make = (target: string, from: Place): TracedCommand[] => {
    const rule = made.has(target) ? undefined : rules.get(target);
    made.add(target);
    if (!rule) return [];
    return enter(`${posix.join(folder, "Makefile")} ${target}`, from, (inside) => [
      ...rule.needs.flatMap((need) => make(need, inside)),
      ...rule.recipe.flatMap((line) => trace(line, inside)),
    ]);
  };
  const targets = args.filter((word) => rules.has(word));
  if (targets.length === 0 || args.includes("-f")) return undefined;
  return targets.flatMap((target) => make(target, { ...place, folder }));
}

/** A task that calls itself is not followed again. */
function enter(task: string, place: Place, run: (inside: Place) => TracedCommand[]): TracedCommand[] {
  return place.tasks.includes(task) ? [] : run({ ...place, tasks: [...place.tasks, task] });
}
