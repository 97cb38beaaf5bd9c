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
    .option("--not-planned", "it will not be done, so a person decides on the issues that it blocks")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow issue close 7", "hydraflow issue close 7 --not-planned"))
    .action(async (number: number, options: JsonOption & { notPlanned?: boolean }, command: Command) => {
      const { closeIssue } = await import("../../../app/operations/issues.ts");
      await withProject(command, (project) => closeIssue(project, number, options));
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
