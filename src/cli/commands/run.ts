import type { Command } from "commander";
import type { Project } from "../../app/project.ts";
import { onInterrupt } from "../interrupt.ts";
import { examples } from "../options.ts";
import { withProject } from "../with-project.ts";

export function addRun(program: Command): void {
  program
    .command("run")
    .summary("run the pipeline")
    .description("Work on this repository's issues until Ctrl-C. A later run goes on where this one stopped.")
    .option("--until-idle", "exit once nothing can move without a person or an outside event")
    .option("--no-dashboard", "serve no dashboard")
    .addHelpText("after", examples("hydraflow run", "hydraflow run --until-idle 2> hydraflow.log"))
    .action(async ({ untilIdle = false }: { untilIdle?: boolean }, command: Command) => {
      const signal = onInterrupt();
      const [{ watch }, { openDisplay }] = await Promise.all([
        import("../watch.ts"),
        import("../views/open-display.ts"),
      ]);
      const display = await openDisplay();
      const run = async (project: Project): Promise<void> => {
        display.log.info(`Starting on ${project.name}. Its state is in ${project.home}.`);
        await watch(project, { display, signal, untilIdle });
        display.log.info(signal.aborted ? "Stopped." : "Nothing more can move. See `hydraflow status`.");
      };
      await withProject(command, run, display.log).finally(display.close);
    });
}
