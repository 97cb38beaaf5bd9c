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
} from "../../options.ts";
import { printResult } from "../../output.ts";
import { withProject } from "../../with-project.ts";

export function addComment(issue: Command): void {
  issue
    .command("comment")
    .summary("comment on an issue")
    .description("Comment as the operator: an answer to the pipeline's question, or a directive.")
    .addArgument(issueNumber())
    .option("--body <text>", "the comment")
    .addOption(bodyFileOption())
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        'hydraflow issue comment 7 --body "It happens on Node 20."',
        "hydraflow issue comment 7 --body /approve",
      ),
    )
    .action(async (number: number, options: BodyOptions & JsonOption, command: Command) => {
      const body = await bodyOf(options, command);
      if (body === undefined) throw new UsageError("Give the comment with --body or --body-file.");
      const { commentOn } = await import("../../../app/operations/issues.ts");
      await withProject(command, (project) => commentOn(project, number, body));
      await printResult(options, { number }, () => `Commented on issue #${number}.`);
    });
}
