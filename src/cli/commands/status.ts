import type { Command } from "commander";
import { spendingText } from "../../domain/report/wording.ts";
import { paragraphs, plural } from "../../domain/text/format.ts";
import { examples, type JsonOption, jsonOption } from "../options.ts";
import { print, toJson } from "../output.ts";
import { withInstallation } from "../with-project.ts";

const NOT_RUNNING = "Nothing runs on this machine. Start with `hydraflow run`.";

export function addStatus(program: Command): void {
  program
    .command("status")
    .summary("list issues and what they are doing")
    .description("List unfinished issues and those finished in the last day, and what each merge train is doing.")
    .option("--all", "include issues that finished earlier")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow status", "hydraflow status --json | jq '.issues[] | select(.waiting)'"))
    .action(async ({ all = false, json }: JsonOption & { all?: boolean }, command: Command) => {
      const { statusOfAll } = await import("../../app/operations/status.ts");
      if (json) return print(toJson(await withInstallation(command, (one) => statusOfAll(one, { all }))));
      const { previewsToday } = await import("../../app/operations/report.ts");
      const { mayBeWorking } = await import("../../app/operations/working.ts");
      const [result, previews, working] = await withInstallation(command, (installation) =>
        Promise.all([statusOfAll(installation, { all }), previewsToday(installation), mayBeWorking(installation)]),
      );
      const footer =
        previews.runs > 0 && `Previews today: ${spendingText(previews)}, in ${plural(previews.runs, "agent run")}.`;
      if (result.issues.length === 0)
        return print(paragraphs('No issues to show. File one: hydraflow issue new --title "..."', footer));
      const { isUnfinished, issueTable, nameOf } = await import("../views/issue-rows.ts");
      const { trainLine } = await import("../views/trains.ts");
      const several = new Set(result.issues.map(({ repo }) => repo)).size > 1;
      const rows = result.issues.map((issue) => ({ ...issue, name: nameOf(issue, several) }));
      const now = Date.now();
      const trains = result.trains.map((train) => trainLine(train, several, now)).join("\n");
      const idle = !working && rows.some((row) => isUnfinished(row) && !row.waiting) && NOT_RUNNING;
      return print(paragraphs(issueTable(rows, result.trains, process.stdout, now).join("\n"), trains, idle, footer));
    });
}
