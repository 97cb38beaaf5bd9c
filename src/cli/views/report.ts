import type { Report } from "../../app/operations/report.ts";
import { outlineOf } from "../../domain/report/outline.ts";
import { FEW_NOTE } from "../../domain/report/wording.ts";
import { paragraphs, plural } from "../../domain/text/format.ts";
import { painterFor, printableLine, widthOf } from "../terminal.ts";
import { hang, table } from "./layout.ts";

const PROSE_WIDTH = 100;
const LEAD_WIDTH = 23;

export function reportText(report: Report, stream: NodeJS.WriteStream): string {
  const paint = painterFor(stream);
  const width = widthOf(stream);
  const proseWidth = stream.isTTY ? Math.min(width, PROSE_WIDTH) : width;
  const heading = `${printableLine(report.repo)}: ${plural(report.days, "day")} from ${report.since} (UTC)`;
  const outline = outlineOf(report);
  if (!outline) return paragraphs(paint("bold", heading), "Nothing to report: no issue was in the pipeline.");

  const headlines = outline.headlines.map(({ label, value, detail }) =>
    hang(label.padEnd(LEAD_WIDTH), `${paint("bold", value)}  ${paint("dim", detail)}`, width),
  );
  const tables = outline.tables.map(({ title, note, columns, rows }) => {
    const [header = "", ...lines] = table([columns, ...rows.map(({ cells }) => cells)], width);
    return [paint("bold", title), paint("dim", header), ...lines, paint("dim", hang("", note, proseWidth))].join("\n");
  });
  return paragraphs(paint("bold", heading), headlines.join("\n"), ...tables, outline.flagged && FEW_NOTE);
}
