import type { Command } from "commander";
import {
  type AttachOption,
  attachOption,
  type BodyOptions,
  bodyFileOption,
  bodyOf,
  examples,
  type JsonOption,
  jsonOption,
  listOption,
} from "../../options.ts";
import { printResult } from "../../output.ts";
import { withProject } from "../../with-project.ts";

interface Options extends BodyOptions, AttachOption, JsonOption {
  title: string;
  label?: string[];
}

export function addNew(issue: Command): void {
  issue
    .command("new")
    .summary("file an issue")
    .description(
      "File an issue. It starts at triage, unless it is given another stage's label. " +
        'A line such as "Blocked by #12" in its body makes it wait for that issue.',
    )
    .requiredOption("--title <text>", "the issue's title")
    .option("--body <text>", "the issue's body")
    .addOption(bodyFileOption())
    .addOption(listOption("--label <name>", "add a label"))
    .addOption(attachOption())
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        'hydraflow issue new --title "Add a --quiet flag" --body "Print only errors."',
        'hydraflow issue new --title "Fix the crash" --body-file - < report.md',
        'hydraflow issue new --title "The menu overlaps" --attach screenshot.png --attach console.log',
      ),
    )
    .action(async (options: Options, command: Command) => {
      const newIssue = {
        title: options.title,
        body: (await bodyOf(options, command)) ?? "",
        labels: options.label ?? [],
      };
      const { fileIssues } = await import("../../../app/operations/issues.ts");
      const { loadAttachments } = await import("../../../app/operations/attachments.ts");
      const [number] = await withProject(command, async (project) =>
        fileIssues(project, [{ ...newIssue, attachments: await loadAttachments(project, options.attach) }]),
      );
      await printResult(options, { number }, () => `Filed issue #${number}.`);
    });
}
