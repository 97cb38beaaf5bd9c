import type { Command } from "commander";
import { examples, issueNumber, type JsonOption, jsonOption } from "../../options.ts";
import { print, toJson } from "../../output.ts";
import { withProject } from "../../with-project.ts";

export function addShow(issue: Command): void {
  issue
    .command("show")
    .summary("show an issue and its comments")
    .description("Show an issue, with its labels, pull request, comments and attachments.")
    .addArgument(issueNumber())
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow issue show 7", "hydraflow issue show 7 --json | jq -r .stage"))
    .action(async (number: number, { json }: JsonOption, command: Command) => {
      const { showIssue } = await import("../../../app/operations/issues.ts");
      const shown = await withProject(command, (project) => showIssue(project, number));
      if (json) return print(toJson(shown));
      const { issueView } = await import("../../views/issue.ts");
      return print(issueView(shown, process.stdout));
    });
}
