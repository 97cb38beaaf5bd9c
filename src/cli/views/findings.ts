import { plural } from "../../domain/text/format.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { painterFor, printable, printableLine, type Style, widthOf } from "../terminal.ts";
import { hang } from "./layout.ts";

const INDENT = 9;
const STYLES: Readonly<Record<Diagnosis["level"], Style>> = { ok: "green", warning: "yellow", problem: "red" };

export function findingsText(findings: readonly Diagnosis[], stream: NodeJS.WriteStream): string {
  const paint = painterFor(stream);
  const lines = findings.map(({ level, subject, detail, fix }) => {
    // A fix's further lines are commands, which could not be pasted if they were wrapped.
    const [advice, ...commands] = printable(fix ?? "").split("\n");
    const text = `${paint("bold", `${printableLine(subject)}:`)} ${printable(detail)}${fix ? `\nFix: ${advice}` : ""}`;
    const wrapped = hang(paint(STYLES[level], level.padEnd(INDENT)), text, widthOf(stream));
    return [wrapped, ...commands].join(`\n${" ".repeat(INDENT)}`);
  });
  const tally = (level: Diagnosis["level"]): string =>
    plural(findings.filter((finding) => finding.level === level).length, level);
  return [...lines, "", `${tally("problem")}, ${tally("warning")}.`].join("\n");
}
