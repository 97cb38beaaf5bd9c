import type { Command } from "commander";
import { examples, type JsonOption, jsonOption } from "../options.ts";
import { print, toJson } from "../output.ts";
import { withProject } from "../with-project.ts";

export function addStatus(program: Command): void {
  program
    .command("status")
    .summary("list issues and what they are doing")
    .description("List unfinished issues and those finished in the last day.")
    .option("--all", "include issues that finished earlier")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow status", "hydraflow status --json | jq '.issues[] | select(.waiting)'"))
    .action(async ({ all = false, json }: JsonOption & { all?: boolean }, command: Command) => {
      const { status } = await import("../../app/status.ts");
      const result = await withProject(command, (project) => status(project, { all }));
      if (json) return print(toJson(result));
      if (result.issues.length === 0) return print('No issues to show. File one: hydraflow issue new --title "..."');
      const { issueTable } = await import("../views/issue-rows.ts");
      return print(issueTable(result.issues, process.stdout, Date.now()).join("\n"));
    });
}
