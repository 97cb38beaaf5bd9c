import type { Command } from "commander";
import { onInterrupt } from "../interrupt.ts";
import { examples, type JsonOption, jsonOption } from "../options.ts";
import { printResult } from "../output.ts";
import { optionsOf } from "../with-project.ts";

const EXIT_STATUS = { ready: 0, problems: 1, unusable: 2 } as const;

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .summary("check the set-up")
    .description(
      "Check the settings, database, git, forge access, agents, sandbox and commands, and name each fix. It changes nothing.",
    )
    .option("--deep", "also run setup, the check and one small paid call to each agent, in a temporary workspace")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow doctor", "hydraflow doctor --deep", "hydraflow doctor --json"))
    .action(async (options: JsonOption & { deep?: boolean }, command: Command) => {
      const [{ doctor }, { findingsText }] = await Promise.all([
        import("../../app/setup/doctor.ts"),
        import("../views/findings.ts"),
      ]);
      const { verdict, findings } = await doctor({
        ...optionsOf(command),
        deep: options.deep ? onInterrupt() : undefined,
      });
      await printResult(options, { ok: verdict === "ready", findings }, () => findingsText(findings, process.stdout));
      process.exitCode = EXIT_STATUS[verdict];
    });
}
