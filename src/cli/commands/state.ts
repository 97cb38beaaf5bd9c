import type { Command } from "commander";
import type { Restored, Saved } from "../../app/operations/state-file.ts";
import { examples, type JsonOption, jsonOption } from "../options.ts";
import { printResult } from "../output.ts";
import { printable } from "../terminal.ts";
import { optionsOf } from "../with-project.ts";

const FROM_FORGE = "Issues go on from their labels, comments and branches.";

const RESULTS: Readonly<Record<Saved | Restored, (file: string) => string>> = {
  saved: (file) => `Saved the state to ${file}.`,
  restored: (file) => `Restored the state from ${file}.`,
  no_file: (file) => `There is no ${file}. ${FROM_FORGE}`,
  unreadable: (file) => `${file} is damaged, or was saved with another HYDRAFLOW_STATE_KEY. ${FROM_FORGE}`,
  in_postgres: () => "The state is in Postgres, so no file is needed.",
};

export function addState(program: Command): void {
  const state = program
    .command("state")
    .summary("carry the state from one CI job to the next")
    .description("Carry the state between machines that are thrown away, in a file that HYDRAFLOW_STATE_KEY encrypts.")
    .addHelpText("after", examples("hydraflow state restore hydraflow.state", "hydraflow state save hydraflow.state"));

  const add = (name: string, description: string, operation: "saveState" | "restoreState"): Command =>
    state
      .command(name)
      .description(description)
      .argument("<file>", "the encrypted file")
      .addOption(jsonOption())
      .addHelpText("after", examples(`hydraflow state ${name} hydraflow.state`))
      .action(async (file: string, options: JsonOption, command: Command) => {
        const operations = await import("../../app/operations/state-file.ts");
        const result = await operations[operation](optionsOf(command), file);
        await printResult(options, { result, file }, () => printable(RESULTS[result](file)));
      });
  add("restore", "fill an empty state folder from the file, if there is one", "restoreState");
  add("save", "write the state to the file, and put unpushed work on the forge's hidden refs", "saveState");
}
