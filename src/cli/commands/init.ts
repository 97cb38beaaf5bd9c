import type { Command } from "commander";
import type { Choices, Detected } from "../../app/setup/init.ts";
import { UsageError, UserError } from "../../domain/errors.ts";
import { examples } from "../options.ts";
import { print } from "../output.ts";
import { canPrompt, printable } from "../terminal.ts";
import { optionsOf } from "../with-project.ts";

export function addInit(program: Command): void {
  program
    .command("init")
    .summary("write hydraflow.yaml for this repository")
    .description(
      "Detect the forge, base branch, agent and commands, ask about merging, spending and the network, and write hydraflow.yaml.",
    )
    .option("-y, --yes", "ask nothing; on a remote forge, merges then wait for your approval")
    .option("--actions", "also write a GitHub Actions workflow that runs the pipeline, with no server")
    .addHelpText(
      "after",
      examples("hydraflow init && hydraflow run", "hydraflow init --yes", "hydraflow init --actions"),
    )
    .action(async ({ yes = false, actions }: { yes?: boolean; actions?: boolean }, command: Command) => {
      const [{ init }, { detectedText, workflowSteps, writtenText }] = await Promise.all([
        import("../../app/setup/init.ts"),
        import("../views/init-text.ts"),
      ]);
      const choose = async (detected: Detected, suggested: Choices): Promise<Choices | undefined> => {
        if (!yes && !canPrompt()) {
          throw new UsageError("There is no terminal to ask in. Run `hydraflow init --yes` to take the defaults.");
        }
        await print(detectedText(detected));
        return yes ? suggested : (await import("../ask-choices.ts")).askChoices(suggested, detected.hosts);
      };
      const result = await init({ ...optionsOf(command), actions, choose });
      const { workflow } = result;
      if (result.kind === "cancelled") throw new UserError("Cancelled. Nothing was written.");
      if (result.kind === "written") return print(writtenText(result.file, result.detected, result.choices, workflow));
      await print(`${printable(result.file)} already exists, and was left as it is. \`hydraflow doctor\` checks it.`);
      if (workflow) await print(workflowSteps(workflow));
    });
}
