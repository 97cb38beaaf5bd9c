import type { Command } from "commander";
import { examples } from "../options.ts";
import type { DemoOptions } from "../play-demo.ts";

export function addDemo(program: Command): void {
  program
    .command("demo")
    .summary("watch the pipeline work on a sample repository")
    .description("Run the real pipeline on a sample repository, with a scripted agent. It needs no key or account.")
    .option("--once", "answer the demo's own requests, print the outcome and exit")
    .option("--dir <dir>", "keep the sample checkout, at <dir>/repo")
    .addHelpText("after", examples("hydraflow demo", "hydraflow demo --once --dir tour"))
    .action(async (options: DemoOptions) => {
      const { playDemo } = await import("../play-demo.ts");
      await playDemo(options);
    });
}
