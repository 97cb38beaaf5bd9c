import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { mkdtemp, rename } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../domain/errors.ts";
import type { Settings } from "../domain/settings.ts";
import { branchOf } from "../domain/stages.ts";
import { commitTree, treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import type { CommandResult, Workspace } from "../ports/workspace.ts";
import type { Environment } from "../process/environment.ts";
import { readIfPresent } from "../process/paths.ts";
import type { Sandbox } from "../process/sandbox.ts";
import { writeAgentGit } from "./agent-git.ts";
import { runCommand } from "./command.ts";
import { erase, eraseFolder, writeAtomically } from "./files.ts";
import { readRecord, type WorkspaceRecord, writeRecord } from "./record.ts";
import { applyEdits, editsBetween, reversed } from "./setup-edits.ts";
import { copyIn, dropCopies, type User } from "./user.ts";
import { populate, reset, type Spared, snapshot, untracked, type WorkTree } from "./work-tree.ts";

/** What all the workspaces of one repository share. */
export interface WorkspaceContext {
  mirror: Mirror;
  workspaces: string;
  checkout: string;
  copies: readonly string[];
  settings: Settings;
  env: Environment;
  sandbox(): Promise<Sandbox>;
  user(): Promise<User>;
}

type CheckedOut = WorkspaceRecord & { commit: string };

/** All its state is on disk, and in the mirror where no agent writes, so any number of these may name one issue. */
export class IssueWorkspace implements Workspace {
  readonly directory: string;
  readonly #issue: number;
  readonly #context: WorkspaceContext;
  readonly #private: string;
  readonly #record: string;
  readonly #scratchIndex: string;
  readonly #tree: WorkTree;

  constructor(issue: number, context: WorkspaceContext) {
    this.directory = join(context.workspaces, `issue-${issue}`);
    this.#issue = issue;
    this.#context = context;
    this.#private = join(context.mirror.path, "workspaces", String(issue));
    this.#record = join(this.#private, "record.json");
    this.#scratchIndex = join(this.#private, "scratch-index");
    this.#tree = {
      mirror: context.mirror,
      directory: this.directory,
      index: join(this.#private, "index"),
      excludes: join(this.#private, "exclude"),
    };
  }

  async checkout(commit: string): Promise<void> {
    const { mirror, checkout, copies } = this.#context;
    const [user, committed] = await Promise.all([this.#context.user(), treeOf(mirror, commit)]);
    const found = this.#read();
    if (!found) await this.#clear();
    const record = found ?? { made: [], edits: [], applied: [] };
    await writeRecord(this.#record, { ...record, commit: undefined });
    mkdirSync(this.directory, { recursive: true });
    if (readIfPresent(this.#tree.excludes) !== user.excludes) writeAtomically(this.#tree.excludes, user.excludes);

    const { tree, applied } = await applyEdits(mirror, committed, record.edits, this.#scratchIndex);
    await dropCopies(checkout, this.directory, copies);
    await (found ? reset(this.#tree, tree, this.#spared(record.made)) : populate(this.#tree, tree));
    await copyIn(checkout, this.directory, copies);
    writeAgentGit({
      directory: this.directory,
      mirror: mirror.path,
      index: this.#tree.index,
      branch: branchOf(this.#issue),
      commit,
      user,
      hidden: [...copies, ...record.made],
    });
    await writeRecord(this.#record, { ...record, applied, commit });
  }

  async commit(message: string, parents: readonly string[]): Promise<string> {
    return this.#save(await this.#work(this.#require()), message, parents);
  }

  async salvage(): Promise<string | undefined> {
    const record = this.#checkedOut();
    if (!record) return undefined;
    const tree = await this.#work(record);
    if (tree === (await treeOf(this.#context.mirror, record.commit))) return undefined;
    return this.#save(tree, "Save unfinished work", [record.commit]);
  }

  async setup(commit: string, signal: AbortSignal): Promise<CommandResult> {
    if (this.#context.settings.setup_command === undefined) return { passed: true, output: "" };
    const record = this.#require();
    if (record.setUpFor === commit) return { passed: true, output: "" };

    const before = await this.#work(record);
    await writeRecord(this.#record, { ...record, commit: undefined, setUpFor: undefined });
    const result = await this.#run("setup_command", signal);
    const made = await untracked(this.#tree);
    const after = await snapshot(this.#tree, record.commit, this.#spared(made));
    const edits = await editsBetween(this.#context.mirror, before, after);
    const setUpFor = result.passed ? commit : undefined;
    await writeRecord(this.#record, { commit: record.commit, setUpFor, made, edits, applied: edits });
    return result;
  }

  async check(signal: AbortSignal): Promise<CommandResult> {
    this.#require();
    return this.#run("check_command", signal);
  }

  async remove(): Promise<void> {
    if (this.#read()) {
      await this.salvage();
      await this.#run("teardown_command", new AbortController().signal);
      // A crash from here on must not leave deleted files to be salvaged as work.
      await writeRecord(this.#record, { made: [], edits: [], applied: [] });
      await eraseFolder(this.#context.mirror.shells, this.directory);
    }
    await this.#clear();
  }

  /** The tree of the files as they are, less what `setup_command` did and what was copied in. */
  async #work(record: CheckedOut): Promise<string> {
    const files = await snapshot(this.#tree, record.commit, this.#spared(record.made));
    return (await applyEdits(this.#context.mirror, files, reversed(record.applied), this.#scratchIndex)).tree;
  }

  /** Each commit has a ref of its own, so that no later one can make it unreachable. */
  async #save(tree: string, message: string, parents: readonly string[]): Promise<string> {
    const { mirror } = this.#context;
    const { identity } = await this.#context.user();
    const commit = await commitTree(mirror, { tree, parents, message, identity });
    writeAtomically(join(mirror.path, "refs", "hydraflow", String(this.#issue), commit), `${commit}\n`);
    return commit;
  }

  #spared(made: readonly string[]): Spared {
    const { copies } = this.#context;
    const files = new Set([...made, ...copies]);
    const folders = [...made.filter((path) => path.endsWith("/")), ...copies.map((path) => `${path}/`)];
    return (path) => files.has(path) || folders.some((folder) => path.startsWith(folder));
  }

  async #run(
    name: "setup_command" | "check_command" | "teardown_command",
    signal: AbortSignal,
  ): Promise<CommandResult> {
    const { settings, env } = this.#context;
    const sandbox = await this.#context.sandbox();
    return runCommand({ name, issue: this.#issue, directory: this.directory, settings, env, sandbox, signal });
  }

  #read(): WorkspaceRecord | undefined {
    const isFolder = lstatSync(this.directory, { throwIfNoEntry: false })?.isDirectory();
    return isFolder ? readRecord(this.#record) : undefined;
  }

  #checkedOut(): CheckedOut | undefined {
    const record = this.#read();
    return record?.commit === undefined ? undefined : { ...record, commit: record.commit };
  }

  #require(): CheckedOut {
    const record = this.#checkedOut();
    if (record) return record;
    throw new UserError(`The workspace ${this.directory} was deleted while in use. The next attempt makes it again.`);
  }

  /** A folder of which we have no record has outlived its mirror. It may hold the only copy of some work. */
  async #clear(): Promise<void> {
    if (existsSync(this.directory)) {
      await rename(this.directory, join(await mkdtemp(`${this.directory}-recovered-`), "files"));
    }
    await Promise.all([this.directory, this.#private].map(erase));
  }
}
