import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CheckCommand, CheckResult, CommandResult, Revision } from "../ports/workspace.ts";
import { checkOut } from "./clone.ts";
import { type CommandName, type CommandRequest, runCommand } from "./command.ts";
import { issueClone, type Owner, privateFolder, trainOf, type WorkspaceContext } from "./context.ts";
import { discard, erase, trashBeside } from "./files.ts";
import { copyIn } from "./user.ts";

const FOLDERS = { check: "checks", train: "checks", agent: "scratch" } as const;

/**
 * A clone that is made for one check, or for one run of an agent whose edits are dropped, and then deleted. It has the
 * name of the workspace, since tools such as Docker Compose name what they start after the folder. A train's is named
 * after its base instead, so that the next check clears what a killed one left.
 */
export class FreshClone {
  readonly directory: string;
  readonly #context: WorkspaceContext;
  readonly #issue: number;
  readonly #owner: Owner;
  readonly #inCheck: boolean;
  readonly #indexes: string;

  constructor(context: WorkspaceContext, issue: number, user: keyof typeof FOLDERS) {
    this.#owner = user === "train" ? trainOf(context) : issue;
    const name = user === "train" ? String(this.#owner) : `issue-${issue}`;
    this.directory = join(dirname(context.workspaces), FOLDERS[user], name);
    this.#context = context;
    this.#issue = issue;
    this.#inCheck = user !== "agent";
    this.#indexes = join(privateFolder(context, this.#owner), user);
  }

  /** The clone exists for as long as `work` takes. */
  async use<T>(revision: Revision, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const { source, submodules, checkout, copies } = this.#context;
    const { directory } = this;
    await this.remove();
    try {
      const tree = { source, directory, index: join(this.#indexes, "index"), excludes: "/dev/null" };
      const clone = await issueClone(this.#context, this.#owner, revision);
      await checkOut(tree, { ...clone, spared: () => false }, submodules, signal);
      await copyIn(checkout, directory, copies);
      return await work();
    } finally {
      await this.remove();
    }
  }

  run(
    name: CommandName,
    signal: AbortSignal,
    more?: Pick<CommandRequest, "files" | "refusedBefore">,
  ): Promise<CommandResult> {
    const { directory } = this;
    return runCommand(this.#context, { name, ...more, issue: this.#issue, directory, inCheck: this.#inCheck, signal });
  }

  /** Runs `setup_command` and then the check, or the tests in these files. Gives the result of the last to run. */
  async check(
    signal: AbortSignal,
    onStart?: (command: CheckCommand) => Promise<void>,
    testFiles?: readonly string[],
  ): Promise<CheckResult> {
    const run = async (command: CheckCommand, refusedBefore?: readonly string[]): Promise<CheckResult> => {
      if (this.#context.settings[command] !== undefined) await onStart?.(command);
      return { command, ...(await this.run(command, signal, { files: testFiles, refusedBefore })) };
    };
    const setup = await run("setup_command");
    return setup.passed ? run(testFiles ? "test_command" : "check_command", setup.refused) : setup;
  }

  /** Also cleans up after a process that was killed. */
  async remove(): Promise<void> {
    if (!existsSync(this.directory)) return;
    await this.run("teardown_command", new AbortController().signal);
    await Promise.all([discard(this.directory, trashBeside(this.#context.workspaces)), erase(this.#indexes)]);
  }
}
