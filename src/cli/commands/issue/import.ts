import type { Command } from "commander";
import { decodingOf, examples, type JsonOption, jsonOption } from "../../options.ts";
import { printResult } from "../../output.ts";
import { withProject } from "../../with-project.ts";

export function addImport(issue: Command): void {
  issue
    .command("import")
    .summary("file many issues")
    .description("File many issues. All are validated before any is filed.")
    .argument("<file>", "a JSON array or JSON Lines of {title, body?, labels?}, or - for standard input")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "hydraflow issue import backlog.jsonl",
        "hydraflow issue import export.json --encoding windows-1251",
        "gh issue list --json title,body,labels | hydraflow issue import -",
      ),
    )
    .action(async (file: string, options: JsonOption, command: Command) => {
      const { readImport } = await import("../../../config/issue-input.ts");
      const { fileIssues } = await import("../../../app/operations/issues.ts");
      const issues = await readImport(file, process.stdin, decodingOf(command));
      const numbers = await withProject(command, (project) => fileIssues(project, issues));
      await printResult(options, { numbers }, () => filed(numbers));
    });
}

function filed(numbers: readonly number[]): string {
  if (numbers.length === 0) return "There were no issues to file.";
  if (numbers.length === 1) return `Filed issue #${numbers[0]}.`;
  return `Filed ${numbers.length} issues, #${numbers[0]} to #${numbers.at(-1)}.`;
}
