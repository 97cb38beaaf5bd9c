import type { Command } from "commander";
import { examples, issueNumber, type JsonOption, jsonOption } from "../options.ts";
import { printResult } from "../output.ts";
import { withProject } from "../with-project.ts";

export function addExplain(program: Command): void {
  program
    .command("explain")
    .summary("tell an issue's story")
    .description("Tell what happened to an issue, why the gate decided as it did, and what it cost.")
    .addArgument(issueNumber())
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow explain 7", "hydraflow explain 7 --json | jq .gate"))
    .action(async (number: number, options: JsonOption, command: Command) => {
      const { explain } = await import("../../app/operations/explain.ts");
      const { explanationView } = await import("../views/explanation.ts");
      const explanation = await withProject(command, (project) => explain(project, number));
      await printResult(options, explanation, () => explanationView(explanation, process.stdout));
    });
}
