import type { Command } from "commander";
import { logFormatOption, logLevelOption } from "../log-options.ts";
import { examples } from "../options.ts";

export function addWorker(program: Command): void {
  program
    .command("worker")
    .summary("run steps for a fleet")
    .description(
      "Take steps from the Postgres at database_url. SIGTERM lets those under way finish; Ctrl-C, or a second SIGTERM, " +
        "stops them and keeps their work.",
    )
    .addOption(logLevelOption())
    .addOption(logFormatOption())
    .addHelpText("after", examples("HYDRAFLOW_DATABASE_URL=postgres://db.example.com/hydraflow hydraflow worker"))
    .action(async (_options: unknown, command: Command) => {
      const [{ work }, { withDisplay }] = await Promise.all([import("../work.ts"), import("../with-display.ts")]);
      await withDisplay(command, work);
    });
}
