import type { Command } from "commander";
import { examples, issueNumber, type JsonOption, jsonOption } from "../../options.ts";
import { printResult } from "../../output.ts";
import { withProject } from "../../with-project.ts";

export function addClose(issue: Command): void {
  issue
    .command("close")
    .summary("close an issue")
    .description("Close an issue. A run under way stops, and its work is kept.")
    .addArgument(issueNumber())
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow issue close 7"))
    .action(async (number: number, options: JsonOption, command: Command) => {
      const { closeIssue } = await import("../../../app/operations/issues.ts");
      await withProject(command, (project) => closeIssue(project, number));
      await printResult(options, { number }, () => `Closed issue #${number}.`);
    });
}

export function addReopen(issue: Command): void {
  issue
    .command("reopen")
    .summary("reopen an issue")
    .description("Reopen a closed issue.")
    .addArgument(issueNumber())
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow issue reopen 7"))
    .action(async (number: number, options: JsonOption, command: Command) => {
      const { reopenIssue } = await import("../../../app/operations/issues.ts");
      await withProject(command, (project) => reopenIssue(project, number));
      await printResult(options, { number }, () => `Reopened issue #${number}.`);
    });
}
