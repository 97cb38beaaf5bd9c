import { Argument, type Command } from "commander";
import type { Choice, Preview } from "../../app/operations/preview.ts";
import type { Obstacle } from "../../domain/report/preview.ts";
import { onInterrupt } from "../interrupt.ts";
import { examples, type JsonOption, jsonOption, listOption, parseIssueNumber } from "../options.ts";
import { printResult } from "../output.ts";
import { optionsOf } from "../with-project.ts";

/** The other causes are a person's own doing. */
const FAULTS: readonly Obstacle["cause"][] = ["failed", "base", "unavailable"];

export function addPreview(program: Command): void {
  program
    .command("preview")
    .summary("show what triage would make of open issues, and change nothing")
    .description(
      "Run triage and the gate on open issues, in the pipeline or not, and estimate what they would cost. " +
        "Each issue takes one paid agent run. Nothing changes on the forge.",
    )
    .addArgument(
      new Argument("[numbers...]", "the issues' numbers (default: every open issue)").argParser(
        (text, earlier: number[] = []) => [...earlier, parseIssueNumber(text)],
      ),
    )
    .addOption(listOption("--label <name>", "only issues with this label"))
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("hydraflow preview 12 15", "hydraflow preview --label bug", "hydraflow preview --json > preview.json"),
    )
    .action(async (numbers: number[], options: JsonOption & { label?: string[] }, command: Command) => {
      const { previewText } = await import("../views/preview.ts");
      const result = await previewWithProgress(command, { numbers, labels: options.label ?? [] });
      await printResult(options, result, () => previewText(result, process.stdout));
      const { issues, not_previewed: left } = result;
      if (left.some(({ cause }) => issues.length === 0 || FAULTS.includes(cause))) process.exitCode = 1;
    });
}

async function previewWithProgress(command: Command, choice: Choice): Promise<Preview> {
  const signal = onInterrupt();
  const [{ preview }, { withInstallationApart }, { projectNamed }, { showProgress }] = await Promise.all([
    import("../../app/operations/preview.ts"),
    import("../../app/wiring/apart.ts"),
    import("../../app/wiring/installation.ts"),
    import("../views/preview-progress.ts"),
  ]);
  const progress = showProgress(process.stderr);
  return withInstallationApart(optionsOf(command, progress.log), (installation) => {
    signal.addEventListener("abort", installation.interrupt);
    return preview(projectNamed(installation, undefined), {
      ...choice,
      overall: installation.settings,
      signal,
      progress,
    });
  }).finally(progress.close);
}
