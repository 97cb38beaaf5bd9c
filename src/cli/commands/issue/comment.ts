import type { Command } from "commander";
import { UsageError } from "../../../domain/errors.ts";
import {
  type AttachOption,
  attachOption,
  type BodyOptions,
  bodyFileOption,
  bodyOf,
  examples,
  issueNumber,
  type JsonOption,
  jsonOption,
} from "../../options.ts";
import { printResult } from "../../output.ts";
import { directivesHelp } from "../../views/directives.ts";
import { withProject } from "../../with-project.ts";

export function addComment(issue: Command): void {
  issue
    .command("comment")
    .summary("comment on an issue")
    .description("Comment as the operator: an answer to the pipeline's question, or a directive.")
    .addArgument(issueNumber())
    .option("--body <text>", "the comment")
    .addOption(bodyFileOption())
    .addOption(attachOption())
    .addOption(jsonOption())
    .addHelpText("after", directivesHelp())
    .addHelpText(
      "after",
      examples(
        'hydraflow issue comment 7 --body "It happens on Node 20."',
        "hydraflow issue comment 7 --body /approve",
        'hydraflow issue comment 7 --body "/revert It broke the sign-up form."',
        "hydraflow issue comment 7 --attach crash.log",
      ),
    )
    .action(async (number: number, options: BodyOptions & AttachOption & JsonOption, command: Command) => {
      const body = await bodyOf(options, command);
      if (body === undefined && !options.attach) {
        throw new UsageError("Give the comment with --body or --body-file, or a file with --attach.");
      }
      const { commentOn } = await import("../../../app/operations/issues.ts");
      const { loadAttachments } = await import("../../../app/operations/attachments.ts");
      await withProject(command, async (project) =>
        commentOn(project, number, body ?? "", await loadAttachments(project, options.attach)),
      );
      await printResult(options, { number }, () => `Commented on issue #${number}.`);
    });
}
