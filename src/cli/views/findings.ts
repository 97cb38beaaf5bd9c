import { plural } from "../../domain/text/format.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { painterFor, printable, printableLine, type Style, widthOf } from "../terminal.ts";
import { hang } from "./layout.ts";

const STYLES: Readonly<Record<Diagnosis["level"], Style>> = { ok: "green", warning: "yellow", problem: "red" };

export function findingsText(findings: readonly Diagnosis[], stream: NodeJS.WriteStream): string {
  const paint = painterFor(stream);
  const lines = findings.map(({ level, subject, detail, fix }) => {
    const text = `${paint("bold", `${printableLine(subject)}:`)} ${printable(fix ? `${detail}\nFix: ${fix}` : detail)}`;
    return hang(paint(STYLES[level], level.padEnd(9)), text, widthOf(stream));
  });
  const tally = (level: Diagnosis["level"]): string =>
    plural(findings.filter((finding) => finding.level === level).length, level);
  return [...lines, "", `${tally("problem")}, ${tally("warning")}.`].join("\n");
}
