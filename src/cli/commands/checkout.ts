import { resolve } from "node:path";
import type { Command } from "commander";
import { examples, issueNumber, type JsonOption, jsonOption, type SharedOptions } from "../options.ts";
import { print, toJson } from "../output.ts";
import { withProject } from "../with-project.ts";

export function addCheckout(program: Command): void {
  program
    .command("checkout")
    .summary("take over an issue's work so far")
    .description(
      "Put an issue's work so far, pushed or not, on a local branch. Your uncommitted files are never touched.",
    )
    .addArgument(issueNumber())
    .option("--dir <folder>", "check it out in a new worktree there")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow checkout 7", "hydraflow checkout 7 --dir ../issue-7"))
    .action(async (number: number, { dir, json }: JsonOption & { dir?: string }, command: Command) => {
      const { checkOut } = await import("../../app/operations/checkout.ts");
      const directory = dir === undefined ? undefined : resolve(dir);
      const result = await withProject(command, (project) => checkOut(project, number, directory));
      if (json) return print(toJson(result));
      const { checkoutText } = await import("../views/checkout.ts");
      return print(checkoutText(result, command.optsWithGlobals<SharedOptions>()));
    });
}
