import { type Command, InvalidArgumentError } from "commander";
import { onInterrupt } from "../interrupt.ts";
import { logFormatOption, logLevelOption } from "../log-options.ts";
import { examples } from "../options.ts";
import { parseMinutes, startTimeLimit } from "../time-limit.ts";

interface RunFlags {
  untilIdle?: boolean;
  maxMinutes?: number;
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
    .option("--max-minutes <number>", "stop within this time, with all work saved", parseMinutes)
    .option("--port <number>", "listen on this port of 127.0.0.1, not 5556; 0 takes a free one", parsePort)
    .option("--no-dashboard", "serve nothing, or only webhooks if HYDRAFLOW_WEBHOOK_SECRET is set")
    .option("--take-over", "take issues that another installation has begun")
    .addOption(logLevelOption())
    .addOption(logFormatOption())
    .addHelpText(
      "after",
      examples(
        "hydraflow run",
        "hydraflow run --until-idle 2> hydraflow.log",
        "hydraflow run --max-minutes 480",
        "hydraflow run --log-format json",
      ),
    )
    .action(async ({ untilIdle = false, maxMinutes, takeOver, port, dashboard }: RunFlags, command: Command) => {
      const signal = onInterrupt();
      const timeLimit = maxMinutes === undefined ? undefined : startTimeLimit(maxMinutes);
      const [{ watch }, { withDisplay }] = await Promise.all([import("../watch.ts"), import("../with-display.ts")]);
      await withDisplay(command, async (installation, display) => {
        const { projects, home } = installation;
        const what = projects.length === 1 ? projects[0]?.name : `${projects.length} repositories`;
        display.log.info(`Starting on ${what}. Its state is in ${home}.`);
        const serving = untilIdle ? undefined : { port, dashboard };
        await watch(installation, { display, signal, untilIdle, takeOver, timeLimit, serving });
        if (signal.aborted) display.log.info("Stopped.");
        else if (timeLimit?.isUp()) display.log.info("Stopped for --max-minutes. The next run goes on from here.");
        else display.log.info("Nothing more can move. See `hydraflow status`.");
      });
    });
}
