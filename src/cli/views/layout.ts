import cliTruncate from "cli-truncate";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

const GAP = "  ";
const NARROWEST = 12;

/** Lines up rows of cells. Where they are too wide, the widest column shrinks first. */
export function table(rows: readonly (readonly string[])[], maxWidth: number): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  }
  const total = (): number => widths.reduce((sum, width) => sum + GAP.length + width, -GAP.length);
  while (total() > maxWidth && Math.max(...widths) > NARROWEST) {
    const widest = Math.max(...widths);
    widths[widths.indexOf(widest)] = widest - 1;
  }
  return rows.map((row) => {
    const cells = row.map((cell, column) => pad(clip(cell, widths[column] ?? 0), widths[column] ?? 0));
    return clip(cells.join(GAP).trimEnd(), maxWidth);
  });
}

export function clip(line: string, width: number): string {
  return stringWidth(line) > width ? cliTruncate(line, width) : line;
}

/** A hanging indent: puts `lead` before the first line, and indents the other lines to match. */
export function hang(lead: string, text: string, maxWidth: number): string {
  const indent = stringWidth(lead);
  const room = Math.max(NARROWEST, maxWidth - indent);
  const lines = text.split("\n").flatMap((line) => {
    return stringWidth(line) > room ? wrapAnsi(line, room, { hard: true }).split("\n") : line;
  });
  return lead + lines.join(`\n${" ".repeat(indent)}`);
}

function pad(cell: string, width: number): string {
  return cell + " ".repeat(Math.max(0, width - stringWidth(cell)));
}
