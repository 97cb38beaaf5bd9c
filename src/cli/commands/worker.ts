import type { Command } from "commander";
import { examples } from "../options.ts";
import { withInstallation } from "../with-project.ts";

export function addWorker(program: Command): void {
  program
    .command("worker")
    .summary("run steps for a fleet")
    .description(
      "Take steps from the Postgres at database_url. SIGTERM lets those under way finish; Ctrl-C, or a second SIGTERM, " +
        "stops them and keeps their work.",
    )
    .addHelpText("after", examples("HYDRAFLOW_DATABASE_URL=postgres://db.example.com/hydraflow hydraflow worker"))
    .action(async (_options: unknown, command: Command) => {
      const [{ work }, { openDisplay }] = await Promise.all([import("../work.ts"), import("../views/open-display.ts")]);
      const display = await openDisplay();
      await withInstallation(command, (installation) => work(installation, display), display.log).finally(
        display.close,
      );
    });
}
