import type { Command } from "commander";
import type { TranscriptLine } from "../../ports/agent.ts";
import { onInterrupt } from "../interrupt.ts";
import { stderrLog } from "../log.ts";
import { examples, issueNumber, type JsonOption, jsonOption } from "../options.ts";
import { print, toJson, write } from "../output.ts";
import { painterFor, printable, type Style } from "../terminal.ts";
import { withProject } from "../with-project.ts";

type Lines = AsyncIterable<TranscriptLine & { run: number; role: string }>;

const KIND_STYLES: Readonly<Record<TranscriptLine["kind"], Style>> = {
  prompt: "dim",
  text: "reset",
  tool: "cyan",
  output: "dim",
  note: "yellow",
};

export function addLogs(program: Command): void {
  program
    .command("logs")
    .summary("show what the agents were told and did")
    .description("Show the transcripts of an issue's agent runs, oldest first.")
    .addArgument(issueNumber())
    .option("-f, --follow", "keep printing as the agents work")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow logs 7 | less", "hydraflow logs 7 --follow"))
    .action(async (number: number, { follow = false, json }: JsonOption & { follow?: boolean }, command: Command) => {
      const signal = onInterrupt();
      const { readLogs } = await import("../../app/operations/logs.ts");
      await withProject(command, (project) => {
        const lines = readLogs(project, number, { follow, signal });
        return json ? printAsJson(lines) : printAsText(lines, number);
      });
    });
}

/** One JSON value, written piece by piece because transcripts can outgrow memory. */
async function printAsJson(lines: Lines): Promise<void> {
  let begun = false;
  for await (const line of lines) {
    if (!(await write(`${begun ? "," : '{"lines":['}\n${toJson(line)}`))) return;
    begun = true;
  }
  await print(begun ? "\n]}" : toJson({ lines: [] }));
}

async function printAsText(lines: Lines, number: number): Promise<void> {
  const paint = painterFor(process.stdout);
  let current: number | undefined;
  for await (const { run, role, kind, text } of lines) {
    if (run !== current) await print(`${current === undefined ? "" : "\n"}${paint("bold", `Run ${run}: ${role}`)}`);
    current = run;
    const body = printable(text)
      .trimEnd()
      .replaceAll("\n", `\n${" ".repeat(10)}`);
    if (!(await write(`  ${paint("dim", kind.padEnd(8))}${paint(KIND_STYLES[kind], body)}\n`))) return;
  }
  if (current === undefined) stderrLog.info(`No agent has run on issue #${number} yet.`);
}
