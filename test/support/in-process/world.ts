import { mkdirSync } from "node:fs";
import type { Project } from "../../../src/app/wiring/project.ts";
import type { Forge } from "../../../src/ports/forge.ts";
import { ModelForge } from "../../simulation/model-forge.ts";
import { type Files, ModelGit, setFile } from "../../simulation/model-git.ts";
import { createMachine, type MachineOptions } from "../machine.ts";
import { filesIn, type Script, scriptedAgent } from "../scripted-agent.ts";
import { inProcessAgent } from "./agent.ts";
import { VirtualClock } from "./clock.ts";
import { type CheckHook, modelRepository } from "./repository.ts";
import { runInProcess } from "./run.ts";

/** The value of `agent:`. Nothing starts it. */
const AGENT = { kind: "command", command: ["scripted"] };

export interface WorldOptions extends MachineOptions {
  /** Read at each call, so a test may change it as it goes. */
  script?: Script;
  /** For a world that shares its time with a server or another world. */
  clock?: VirtualClock;
  /** Only where git is a model. */
  onCheck?: CheckHook;
  /** Replaces calls of the forge, to make them fail. */
  forge?(real: Forge): Partial<Forge>;
}

/**
 * For tests of rules: the real pipeline, scheduler, watcher, store and local issues in this process, on a virtual clock,
 * with a scripted agent and the simulation's model of git. With `remote`, pass the model that the server holds.
 */
export async function createWorld(options: Omit<WorldOptions, "branch"> = {}, git = modelWith(options.files)) {
  const { clock = new VirtualClock(), script = {} } = options;
  const machine = createMachine({ ...options, files: {} }, AGENT);
  const scripted = scriptedAgent(script);
  const agent = inProcessAgent(scripted, ({ issue }) => {
    const files = git.workspaces.get(issue.number)?.files as Record<string, string>;
    return {
      read: (path) => readFrom(files, path),
      write: (path, text) => setFile(files, path, text),
      remove: (path) => setFile(files, path, undefined),
    };
  });
  const pullRequests = options.remote ? {} : modelPullRequests(git, clock);
  const replace = ({ forge, settings, folders }: Project): Partial<Project> => ({
    forge: { ...forge, ...pullRequests, ...options.forge?.(forge) },
    agentFor: async () => agent,
    openRepository: async () => {
      // The clean-up notes there when it last ran.
      mkdirSync(folders.mirror, { recursive: true });
      return modelRepository(git, settings, machine.folder, options.onCheck);
    },
  });

  const filesOn = (branch: string) => git.at(git.branches.get(branch) as string).files;
  /** A person's push. A new branch is cut from the base. */
  const push = (branch: string, changes: Files) => {
    const parent = git.branches.get(branch) ?? git.base;
    git.setBranch(branch, git.commit({ ...git.at(parent).files, ...changes }, [parent]));
  };
  return {
    ...scripted.record,
    ...runInProcess(machine, clock, replace),
    ...{ folder: machine.folder, home: machine.home, env: machine.env, agent: AGENT, model: git, push },
    commit: (changes: Files) => push("main", changes),
    read: (path: string, branch = "main") => readFrom(filesOn(branch), path),
    files: (branch = "main") => Object.keys(filesOn(branch)).sort(),
    branches: () => [...git.branches.keys()].sort(),
  };
}

/** The same with real git, workspaces and commands, which costs ten times as much. */
export async function createGitWorld({ clock = new VirtualClock(), script = {}, ...options }: WorldOptions = {}) {
  const machine = createMachine(options, AGENT);
  const scripted = scriptedAgent(script);
  const agent = inProcessAgent(scripted, ({ directory }) => filesIn(directory));
  return { ...machine, ...scripted.record, ...runInProcess(machine, clock, () => ({ agentFor: async () => agent })) };
}

function modelWith(files: Files = {}) {
  const git = new ModelGit();
  git.branches.set("main", git.commit({ "README.md": "# Shop\n", ...files }, []));
  return git;
}

function readFrom(files: Files, path: string) {
  if (!(path in files)) throw new Error(`There is no file ${path}.`);
  return files[path];
}

/** The local forge keeps its pull requests in git, so they go with it. */
function modelPullRequests(git: ModelGit, clock: VirtualClock): Partial<Forge> {
  const forge = new ModelForge(git, clock.now, 1);
  git.onPush = (branch, _from, to) => {
    for (const pull of forge.pulls) if (pull.branch === branch && pull.state === "open") pull.head = to;
  };
  const { findPullRequest, readPullRequest, ensurePullRequest, editPullRequest, merge, deleteBranch } = forge.port();
  return {
    prepare: undefined,
    findPullRequest,
    readPullRequest,
    ensurePullRequest,
    editPullRequest,
    merge,
    batches: forge.batches(),
    deleteBranch,
  };
}
