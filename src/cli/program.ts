import { createRequire } from "node:module";
import { Command } from "commander";
import { addCheckout } from "./commands/checkout.ts";
import { addDemo } from "./commands/demo.ts";
import { addDiff } from "./commands/diff.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addExplain } from "./commands/explain.ts";
import { addInbox } from "./commands/inbox.ts";
import { addInit } from "./commands/init.ts";
import { addIssue } from "./commands/issue.ts";
import { addLogs } from "./commands/logs.ts";
import { addMigrateDb } from "./commands/migrate-db.ts";
import { addPause, addResume } from "./commands/pause.ts";
import { addPreview } from "./commands/preview.ts";
import { addReport } from "./commands/report.ts";
import { addRun } from "./commands/run.ts";
import { addState } from "./commands/state.ts";
import { addStatus } from "./commands/status.ts";
import { addWorker } from "./commands/worker.ts";
import { examples, type SharedOptions } from "./options.ts";
import { printable } from "./terminal.ts";

export function createProgram(): Command {
  const { version, description }: { version: string; description: string } = createRequire(import.meta.url)(
    "../../package.json",
  );
  const program = new Command("hydraflow")
    .description(description)
    .version(version)
    .exitOverride()
    // Each command parses its own options, so that `--body --version` is a body.
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(printable(text)) })
    .addHelpText(
      "after",
      examples(
        "hydraflow demo",
        "hydraflow init",
        'hydraflow issue new --title "Add a --quiet flag"',
        "hydraflow run",
        "hydraflow explain 1",
      ),
    );
  const commands = [
    addDemo,
    addInit,
    addDoctor,
    addPreview,
    addRun,
    addWorker,
    addPause,
    addResume,
    addIssue,
    addStatus,
    addInbox,
    addExplain,
    addLogs,
    addDiff,
    addCheckout,
    addReport,
    addMigrateDb,
    addState,
  ];
  for (const add of commands) add(program);
  addSharedOptions(program, "hydraflow");
  program.hook("preAction", async (_program, command) => {
    const { encoding } = command.optsWithGlobals<SharedOptions>();
    if (encoding === undefined) return;
    const { checkEncoding } = await import("../config/encoding.ts");
    await checkEncoding(encoding);
  });
  return program;
}

function addSharedOptions(command: Command, path: string): void {
  command
    .option("--config <file>", "read settings from this file, not hydraflow.yaml")
    .option("--repo <name>", "the repository to act on")
    .option("--encoding <name>", "the encoding of the text to read, such as windows-1251")
    .showHelpAfterError(`See \`${path} --help\`.`);
  for (const child of command.commands) addSharedOptions(child, `${path} ${child.name()}`);
}
