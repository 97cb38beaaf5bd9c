import type { Command } from "commander";
import type { MovedState } from "../../app/operations/move-state.ts";
import { examples, type JsonOption, jsonOption } from "../options.ts";
import { printResult } from "../output.ts";
import { printable } from "../terminal.ts";
import { optionsOf } from "../with-project.ts";

export function addMigrateDb(program: Command): void {
  program
    .command("migrate-db")
    .summary("move this machine's state into Postgres")
    .description(
      "Copy the journals, spending, transcripts and pauses from SQLite into the Postgres at database_url, all or " +
        "nothing, and put unpushed work on the forge's hidden refs. Stop `hydraflow run` first, and start the fleet afterwards.",
    )
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("HYDRAFLOW_DATABASE_URL=postgres://hydraflow@localhost/hydraflow hydraflow migrate-db"),
    )
    .action(async (options: JsonOption, command: Command) => {
      const { moveState } = await import("../../app/operations/move-state.ts");
      const moved = await moveState(optionsOf(command));
      await printResult(options, moved, () => describe(moved).map(printable).join("\n"));
    });
}

function describe({ repos, database, rows, file, leftBehind }: MovedState): string[] {
  const counts = Object.entries(rows).map(([table, count]) => `${table} ${count}`);
  return [
    `Moved the state of ${repos.join(", ")} into Postgres at ${database}.`,
    `Rows, counted on both sides: ${counts.join(", ")}.`,
    ...leftBehind.map((repo) => `${repo} was not moved: it is on the local forge, which a fleet cannot use.`),
    `${file} is left as it was, and is not used while database_url is set.`,
  ];
}
