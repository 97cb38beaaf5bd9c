import type { Command } from "commander";
import { DEFAULT_DAYS, parseDays } from "../../domain/report/period.ts";
import { examples, type JsonOption, jsonOption } from "../options.ts";
import { print, toJson } from "../output.ts";
import { withProject } from "../with-project.ts";

export function addReport(program: Command): void {
  program
    .command("report")
    .summary("show throughput, cost, and how the gate's decisions turned out")
    .description("Report on the issues that finished in the period, and on those still open.")
    .option("--days <n>", `how many UTC days to cover, today included (default: ${DEFAULT_DAYS})`)
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow report --days 7", "hydraflow report --json | jq .gate.routes"))
    .action(async (options: JsonOption & { days?: string }, command: Command) => {
      const days = parseDays(options.days);
      const { report } = await import("../../app/operations/report.ts");
      const result = await withProject(command, (project) => report(project, days));
      if (options.json) return print(toJson(result));
      const { reportText } = await import("../views/report.ts");
      return print(reportText(result, process.stdout));
    });
}
