import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CheckCommand, CommandResult, Revision, Workspace } from "../ports/workspace.ts";
import { checkOut } from "./clone.ts";
import { type CommandName, runCommand } from "./command.ts";
import { issueClone, privateFolder, type WorkspaceContext } from "./context.ts";
import { discard, erase, trashBeside } from "./files.ts";
import { copyIn } from "./user.ts";

/**
 * Where an issue's commits are checked: a clone that is made for one check and then deleted. It has the name of the
 * workspace, since tools such as Docker Compose name what they start after the folder.
 */
export class CheckFolder {
  readonly #context: WorkspaceContext;
  readonly #issue: number;
  readonly #directory: string;
  readonly #indexes: string;

  constructor(context: WorkspaceContext, issue: number) {
    this.#context = context;
    this.#issue = issue;
    this.#directory = join(dirname(context.workspaces), "checks", `issue-${issue}`);
    this.#indexes = join(privateFolder(context, issue), "check");
  }

  async check(
    revision: Revision,
    signal: AbortSignal,
    onStart: (command: CheckCommand) => Promise<void>,
  ): ReturnType<Workspace["check"]> {
    const { source, submodules, checkout, copies, settings } = this.#context;
    const directory = this.#directory;
    const run = async (command: CheckCommand): ReturnType<Workspace["check"]> => {
      if (settings[command] !== undefined) await onStart(command);
      return { command, ...(await this.#run(command, signal)) };
    };
    await this.remove();
    try {
      const tree = { source, directory, index: join(this.#indexes, "index"), excludes: "/dev/null" };
      const clone = await issueClone(this.#context, this.#issue, revision);
      await checkOut(tree, { ...clone, spared: () => false }, submodules, signal);
      await copyIn(checkout, directory, copies);
      const setup = await run("setup_command");
      return setup.passed ? await run("check_command") : setup;
    } finally {
      await this.remove();
    }
  }

  /** Also cleans up after a check that was killed. */
  async remove(): Promise<void> {
    if (!existsSync(this.#directory)) return;
    await this.#run("teardown_command", new AbortController().signal);
    await Promise.all([discard(this.#directory, trashBeside(this.#context.workspaces)), erase(this.#indexes)]);
  }

  #run(name: CommandName, signal: AbortSignal): Promise<CommandResult> {
    return runCommand(this.#context, { name, issue: this.#issue, directory: this.#directory, inCheck: true, signal });
  }
}
