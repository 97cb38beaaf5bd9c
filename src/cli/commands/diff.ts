import type { Command } from "commander";
import { stderrLog } from "../log.ts";
import { examples, issueNumber, type JsonOption, jsonOption } from "../options.ts";
import { print, toJson, write } from "../output.ts";
import { painterFor, printable, type Style } from "../terminal.ts";
import { withProject } from "../with-project.ts";

const LINE_STYLES: readonly (readonly [RegExp, Style])[] = [
  [/^(diff |index |--- |\+\+\+ )/, "bold"],
  [/^@@/, "cyan"],
  [/^\+/, "green"],
  [/^-/, "red"],
];

export function addDiff(program: Command): void {
  program
    .command("diff")
    .summary("show an issue's change so far")
    .description("Show an issue's change so far. Piped, it is a patch that git can apply.")
    .addArgument(issueNumber())
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow diff 7", "hydraflow diff 7 | git apply --stat"))
    .action(async (number: number, { json }: JsonOption, command: Command) => {
      const { diffOf } = await import("../../app/operations/diff.ts");
      const diff = await withProject(command, (project) => diffOf(project, number));
      if (json) await print(toJson({ number, diff }));
      else if (diff === "") stderrLog.info(`Issue #${number} has no change yet.`);
      else await write(process.stdout.isTTY ? forTerminal(diff) : diff);
    });
}

function forTerminal(diff: string): string {
  const paint = painterFor(process.stdout);
  const painted = (line: string): string => {
    const style = LINE_STYLES.find(([pattern]) => pattern.test(line))?.[1];
    return style ? paint(style, line) : line;
  };
  return printable(diff).split("\n").map(painted).join("\n");
}
