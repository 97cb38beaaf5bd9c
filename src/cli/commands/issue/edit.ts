import type { Command } from "commander";
import { UsageError } from "../../../domain/errors.ts";
import {
  type BodyOptions,
  bodyFileOption,
  bodyOf,
  examples,
  issueNumber,
  type JsonOption,
  jsonOption,
  listOption,
} from "../../options.ts";
import { printResult } from "../../output.ts";
import { withProject } from "../../with-project.ts";

interface Options extends BodyOptions, JsonOption {
  title?: string;
  addLabel?: string[];
  removeLabel?: string[];
}

export function addEdit(issue: Command): void {
  issue
    .command("edit")
    .summary("change an issue's title, body or labels")
    .description("Change an issue's title, body or labels. Adding a stage's label moves the issue there.")
    .addArgument(issueNumber())
    .option("--title <text>", "replace the title")
    .option("--body <text>", "replace the body")
    .addOption(bodyFileOption())
    .addOption(listOption("--add-label <name>", "add a label"))
    .addOption(listOption("--remove-label <name>", "remove a label"))
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("hydraflow issue edit 7 --body-file issue.md", "hydraflow issue edit 7 --add-label hydraflow-plan"),
    )
    .action(async (number: number, options: Options, command: Command) => {
      const { title, addLabel: addLabels = [], removeLabel: removeLabels = [] } = options;
      const body = await bodyOf(options, command);
      if (title === undefined && body === undefined && addLabels.length + removeLabels.length === 0) {
        throw new UsageError("Say what to change: --title, --body, --body-file, --add-label or --remove-label.");
      }
      const { editIssue } = await import("../../../app/operations/issues.ts");
      await withProject(command, (project) => editIssue(project, number, { title, body, addLabels, removeLabels }));
      await printResult(options, { number }, () => `Edited issue #${number}.`);
    });
}
