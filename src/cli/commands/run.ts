import { type Command, InvalidArgumentError } from "commander";
import type { Project } from "../../app/project.ts";
import { onInterrupt } from "../interrupt.ts";
import { examples } from "../options.ts";
import { withProject } from "../with-project.ts";

interface RunFlags {
  untilIdle?: boolean;
  takeOver?: boolean;
  port?: number;
  dashboard: boolean;
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(text);
}

export function addRun(program: Command): void {
  program
    .command("run")
    .summary("run the pipeline")
    .description("Work on this repository's issues until Ctrl-C. A later run goes on where this one stopped.")
    .option("--until-idle", "exit once nothing can move without a person or an outside event")
    .option("--port <number>", "listen on this port of 127.0.0.1, not 5556; 0 takes a free one", parsePort)
    .option("--no-dashboard", "serve nothing, or only webhooks if HYDRAFLOW_WEBHOOK_SECRET is set")
    .option("--take-over", "take issues that another installation has begun")
    .addHelpText("after", examples("hydraflow run", "hydraflow run --until-idle 2> hydraflow.log"))
    .action(async ({ untilIdle = false, takeOver, port, dashboard }: RunFlags, command: Command) => {
      const signal = onInterrupt();
      const [{ watch }, { openDisplay }] = await Promise.all([
        import("../watch.ts"),
        import("../views/open-display.ts"),
      ]);
      const display = await openDisplay();
      const run = async (project: Project): Promise<void> => {
        display.log.info(`Starting on ${project.name}. Its state is in ${project.home}.`);
        const serving = untilIdle ? undefined : { port, dashboard };
        await watch(project, { display, signal, untilIdle, takeOver, serving });
        display.log.info(signal.aborted ? "Stopped." : "Nothing more can move. See `hydraflow status`.");
      };
      await withProject(command, run, display.log).finally(display.close);
    });
}
