import type { Command } from "commander";
import type { Store } from "../../ports/store.ts";
import { examples, type JsonOption, jsonOption } from "../options.ts";
import { printResult } from "../output.ts";
import { optionsOf } from "../with-project.ts";

const PAUSED = "Paused. Runs under way finish; no other starts, and nothing merges, until `hydraflow resume`.";
const RESUMED = "Resumed. An issue that was paused with /pause still needs its own /resume.";

/** A pause is most needed when something is wrong, so it depends on no setting but where the store is. */
async function withStore(command: Command, use: (opened: { store: Store }) => Promise<void>): Promise<void> {
  const { openStoreAlone } = await import("../../app/wiring/store-alone.ts");
  const opened = await openStoreAlone(optionsOf(command));
  try {
    await use(opened);
  } finally {
    await opened.close();
  }
}

export function addPause(program: Command): void {
  program
    .command("pause")
    .summary("start no new run on any issue")
    .description("Let the runs under way finish, then start no other and merge nothing. The pause outlasts a restart.")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow pause", "hydraflow issue comment 7 --body /pause   # one issue, at once"))
    .action(async (options: JsonOption, command: Command) => {
      const { pauseAll } = await import("../../app/operations/pause.ts");
      await withStore(command, pauseAll);
      await printResult(options, { paused: true }, () => PAUSED);
    });
}

export function addResume(program: Command): void {
  program
    .command("resume")
    .summary("go on after a pause")
    .description("End the pause that `hydraflow pause` began.")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow resume", "hydraflow issue comment 7 --body /resume   # one issue"))
    .action(async (options: JsonOption, command: Command) => {
      const { resumeAll } = await import("../../app/operations/pause.ts");
      await withStore(command, resumeAll);
      await printResult(options, { paused: false }, () => RESUMED);
    });
}
