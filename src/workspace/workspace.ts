import { existsSync, lstatSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../domain/errors.ts";
import type { FileEdit } from "../domain/proof/experiments.ts";
import { commitIfChanged } from "../git/commit.ts";
import { fromRaw, joinNul, splitNul, toRaw } from "../git/git.ts";
import { commonAncestor, has, treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import type { CheckCommand, CheckResult, CommandResult, Revision, Saved, Workspace } from "../ports/workspace.ts";
import { readIfPresent } from "../process/paths.ts";
import { checkOut } from "./clone.ts";
import { type CommandName, runCommand } from "./command.ts";
import { issueClone, MAX_HIDDEN, privateFolder, type WorkspaceContext } from "./context.ts";
import { editedCommit } from "./edited-commit.ts";
import { discard, erase, recoveryFolder, trashBeside, withAccess } from "./files.ts";
import { FreshClone } from "./fresh-clone.ts";
import { EMPTY_RECORD, readRecord, type WorkspaceRecord, writeRecord } from "./record.ts";
import { describeRefusals, shelve, stampOf, unshelve } from "./refusals.ts";
import { applyEdits, editsBetween, reversed } from "./setup-edits.ts";
import { type Snapshot, snapshot } from "./snapshot.ts";
import { copyIn, dropCopies } from "./user.ts";
import { ignored, type Spared, untracked, type WorkTree } from "./work-tree.ts";

const TRAIN_BRANCH = "hydraflow/train";

type CheckedOut = WorkspaceRecord & { commit: string };

/** All its state is on disk, and in the mirror where no agent writes, so any number of these may name one issue. */
export class IssueWorkspace implements Workspace {
  readonly directory: string;
  readonly #issue: number;
  readonly #context: WorkspaceContext;
  readonly #mirror: Mirror;
  readonly #private: string;
  readonly #tree: WorkTree;
  readonly #checks: FreshClone;
  readonly #scratch: FreshClone;

  constructor(issue: number, context: WorkspaceContext) {
    const { source } = context;
    this.directory = join(context.workspaces, `issue-${issue}`);
    this.#issue = issue;
    this.#context = context;
    this.#mirror = source.mirror;
    this.#private = privateFolder(context, issue);
    this.#tree = { source, directory: this.directory, index: this.#file("index"), excludes: this.#file("exclude") };
    this.#checks = new FreshClone(context, issue, "check");
    this.#scratch = new FreshClone(context, issue, "agent");
  }

  async checkout(revision: Revision, signal?: AbortSignal): Promise<void> {
    const { checkout, copies, submodules } = this.#context;
    const { directory } = this;
    const found = this.#read();
    if (!found) await this.#setAside();
    const record = found ?? EMPTY_RECORD;
    const { excludes } = await this.#context.user();
    const { tree: files, applied } = await applyEdits(
      this.#mirror,
      revision.commit,
      record.edits,
      this.#file("scratch-index"),
    );
    // An agent that could merge a newer base by itself would pass that base's commits off as the issue's own.
    const baseAt = await commonAncestor(this.#mirror, revision.commit, revision.base);
    const clone = await issueClone(this.#context, this.#issue, revision, { baseAt, hidden: record.made });
    const changed = await this.#changedSince(record, revision.commit);

    await this.#write({ ...record, commit: undefined });
    writeFileSync(this.#tree.excludes, excludes);
    await withAccess(directory, async () => {
      await shelve(directory, this.#file("shelf"), record.refused);
      await dropCopies(checkout, directory, copies);
      const whole = { ...clone, files, excludes: toRaw(excludes) + clone.excludes, spared: this.#spared(record.made) };
      await checkOut(this.#tree, whole, submodules, signal);
      await copyIn(checkout, directory, copies);
      await unshelve(directory, this.#file("shelf"), record.refused, changed);
    });
    await this.#write({ ...record, ...revision, applied });
  }

  async commit(message: string, parents: readonly string[]): Promise<Saved> {
    const record = this.#require();
    try {
      const { tree, refusals } = await this.#work(record);
      const commit = await this.#save(tree, message, parents);
      // The implementer goes on in the files that it left, which need no second set-up.
      if (record.setUpFor === record.commit) await this.#write({ ...this.#require(), setUpFor: commit });
      return { commit, refusal: describeRefusals(refusals) };
    } catch (error) {
      // The next checkout would wipe the edits.
      const folder = await this.#setAside();
      // The same error goes on, since its type and code say whether it can pass.
      if (error instanceof Error) error.message += ` The files are kept in ${folder}.`;
      throw error;
    }
  }

  async salvage(): Promise<string | undefined> {
    const record = this.#checkedOut();
    if (!record) return undefined;
    const { tree } = await this.#work(record);
    if (tree === (await treeOf(this.#mirror, record.commit))) return undefined;
    return this.#save(tree, "Save unfinished work", [record.commit]);
  }

  async ignoredFiles(): Promise<string[]> {
    const record = this.#checkedOut();
    if (!record) return [];
    const isSpared = this.#spared([...record.made, ...this.#ignoredFromSetup()]);
    return (await ignored(this.#tree)).filter((path) => !isSpared(path)).map(fromRaw);
  }

  async setup(signal: AbortSignal): Promise<CommandResult> {
    if (this.#context.settings.setup_command === undefined) return { passed: true, output: "" };
    const before = this.#require();
    const { commit, base = commit } = before;
    if (before.setUpFor === commit) return { passed: true, output: "" };

    const work = await this.#work(before);
    const agents = new Set([...work.refusals.map(({ path }) => path), ...(await this.ignoredFiles()).map(toRaw)]);
    const isSetups = (path: string): boolean => !agents.has(path);
    await this.#write({ ...before, commit: undefined, setUpFor: undefined });
    const result = await this.#run("setup_command", signal);

    const made = (await withAccess(this.directory, () => untracked(this.#tree))).filter(isSetups);
    writeFileSync(this.#file("ignored"), joinNul((await ignored(this.#tree)).filter(isSetups)));
    const after = await this.#snapshot({ ...before, made }, () => true);
    const edits = await editsBetween(this.#mirror, work.tree, after.tree);
    const refused = after.refusals.map(({ path }) => path);
    const refusedAtSetup = refused
      .filter(isSetups)
      .map((path): [string, string] => [path, stampOf(this.directory, path)]);
    const setUpFor = result.passed ? commit : undefined;
    await this.#write({ commit, base, setUpFor, made, edits, applied: edits, refused, refusedAtSetup });
    // So that the agent's git ignores them, and its `git add --all` does not stage them.
    if (made.length > 0) await this.checkout({ commit, base });
    return result;
  }

  check(
    revision: Revision,
    signal: AbortSignal,
    onStart: (command: CheckCommand) => Promise<void>,
    testFiles?: readonly string[],
  ): Promise<CheckResult> {
    return this.#use(this.#checks, revision, signal, () => this.#checks.check(signal, onStart, testFiles));
  }

  checkStack(revision: Revision, signal: AbortSignal): Promise<CheckResult> {
    const { base } = this.#context.branches;
    const clone = new FreshClone({ ...this.#context, branches: { base, head: TRAIN_BRANCH } }, this.#issue, "train");
    return this.#use(clone, revision, signal, () => clone.check(signal));
  }

  editedCommit(commit: string, edits: readonly FileEdit[]): ReturnType<Workspace["editedCommit"]> {
    return editedCommit(this.#context, commit, edits, this.#file("scratch-index"));
  }

  withScratchClone<T>(
    revision: Revision,
    signal: AbortSignal,
    use: (directory: string, setup: CommandResult) => Promise<T>,
  ): Promise<T> {
    const clone = this.#scratch;
    return this.#use(clone, revision, signal, async () =>
      use(clone.directory, await clone.run("setup_command", signal)),
    );
  }

  async remove(): Promise<void> {
    await this.#checks.remove();
    await this.#scratch.remove();
    if (this.#read()) {
      await this.salvage();
      await this.#run("teardown_command", new AbortController().signal);
      if (!this.#hasRefusedWork()) {
        // A crash from here on must not leave deleted files to be salvaged as work.
        await this.#write(EMPTY_RECORD);
        await discard(this.directory, trashBeside(this.#context.workspaces));
      }
    }
    await this.#setAside();
  }

  async #use<T>(clone: FreshClone, revision: Revision, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    // The clone's teardown may stop what the set-up here started, such as a database named after the issue.
    const record = this.#context.settings.teardown_command === undefined ? undefined : this.#read();
    if (record) await this.#write({ ...record, setUpFor: undefined });
    return clone.use(revision, signal, work);
  }

  /** The tree of the files as they are, less what `setup_command` did and what was copied in. */
  async #work(record: CheckedOut): Promise<Snapshot> {
    const files = await this.#snapshot(record, this.#spared(record.made.slice(MAX_HIDDEN)));
    const refused = files.refusals.map(({ path }) => path);
    if (refused.length + record.refused.length > 0) await this.#write({ ...record, refused });
    const { tree } = await applyEdits(this.#mirror, files.tree, reversed(record.applied), this.#file("scratch-index"));
    const isAgents = this.#isAgents(record);
    return { tree, refusals: files.refusals.filter(({ path }) => isAgents(path)) };
  }

  async #snapshot(record: CheckedOut, sparedIfStaged: Spared): Promise<Snapshot> {
    const { settings: limits, submodules } = this.#context;
    const { commit } = record;
    const base = record.base !== undefined && (await has(this.#mirror, record.base)) ? record.base : commit;
    const request = { commit, base, limits, submodules, sparedIfStaged, spared: this.#spared(record.made) };
    return withAccess(this.directory, () => snapshot(this.#tree, request));
  }

  /** Says of a refused path whether it is otherwise than `setup_command` left it. */
  #isAgents({ refusedAtSetup }: WorkspaceRecord): (path: string) => boolean {
    const stamps = new Map(refusedAtSetup);
    return (path) => stamps.get(path) !== stampOf(this.directory, path);
  }

  #hasRefusedWork(): boolean {
    const record = this.#read();
    return record?.refused.some(this.#isAgents(record)) ?? false;
  }

  /** The paths that differ between the last checkout and this commit, where refused files make that matter. */
  async #changedSince({ commit: last, refused }: WorkspaceRecord, commit: string): Promise<Set<string>> {
    if (refused.length === 0 || last === undefined) return new Set();
    return new Set((await editsBetween(this.#mirror, last, commit)).map(({ path }) => path));
  }

  async #save(tree: string, message: string, parents: readonly string[]): Promise<string> {
    const { committer } = await this.#context.user();
    const commit = await commitIfChanged(this.#mirror, { tree, parents, message, committer });
    await this.#mirror.save(this.#issue, commit);
    return commit;
  }

  /** Matches the copied files and these paths. One that ends in a slash stands for all that it holds. */
  #spared(paths: readonly string[]): Spared {
    const copies = this.#context.copies.map(toRaw);
    const files = new Set([...paths, ...copies]);
    const folders = [...paths.filter((path) => path.endsWith("/")), ...copies.map((path) => `${path}/`)];
    return (path) => files.has(path) || folders.some((folder) => path.startsWith(folder));
  }

  #ignoredFromSetup(): string[] {
    return splitNul(readIfPresent(this.#file("ignored")) ?? "");
  }

  #run(name: CommandName, signal: AbortSignal): Promise<CommandResult> {
    return runCommand(this.#context, { name, issue: this.#issue, directory: this.directory, inCheck: false, signal });
  }

  #file(name: string): string {
    return join(this.#private, name);
  }

  #read(): WorkspaceRecord | undefined {
    const isFolder = lstatSync(this.directory, { throwIfNoEntry: false })?.isDirectory();
    return isFolder ? readRecord(this.#file("record.json")) : undefined;
  }

  #write(record: WorkspaceRecord): Promise<void> {
    return writeRecord(this.#file("record.json"), record);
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

  /** Forgets the workspace. A folder that is still there may hold the only copy of some work, so it is moved, not deleted. */
  async #setAside(): Promise<string | undefined> {
    const kept = existsSync(this.directory) ? await recoveryFolder(this.directory) : undefined;
    if (kept) await rename(this.directory, kept);
    await Promise.all([this.directory, this.#private].map(erase));
    return kept;
  }
}
