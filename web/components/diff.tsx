import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight } from "lucide-react";
import parseDiff, { type Change, type File } from "parse-diff";
import { type ReactNode, useState } from "react";
import type { IssueRef } from "../../src/domain/issue.ts";
import { plural } from "../../src/domain/text/format.ts";
import { getJson } from "../api.ts";
import { Button } from "./button.tsx";
import { Empty } from "./empty.tsx";
import { issuePath, keyed } from "./format.ts";
import "./diff.css";

/** A longer file starts folded, as do all after the first few. */
const OPEN_LINES = 300;
const OPEN_FILES = 20;
const PAGE_LINES = 1000;

type Row = Change | { type: "hunk"; content: string };

/** The issue's change at the commit `head`. */
export function Diff({ issue, head }: { issue: IssueRef; head: string | undefined }): ReactNode {
  const path = `/api${issuePath(issue, "/diff")}${head ? `&commit=${head}` : ""}`;
  const { data: files, error } = useQuery({
    queryKey: ["diff", issue.repo, issue.number, head],
    queryFn: async () => parseDiff((await getJson<{ diff: string }>(path)).diff),
    placeholderData: keepPreviousData,
  });
  if (error) return <Empty title="The change could not be read">{error.message}</Empty>;
  if (!files) return <p className="muted">Loading…</p>;
  if (files.length === 0) return <Empty title="No change yet">It shows here when an implement run has ended.</Empty>;
  return (
    <div className="diff">
      <p>
        {plural(files.length, "file")} changed <Counts files={files} />
        {head && <span className="muted"> at {head.slice(0, 7)}</span>}
      </p>
      {files.map((file, index) => (
        <FileDiff key={nameOf(file) + file.index} file={file} early={index < OPEN_FILES} />
      ))}
    </div>
  );
}

function FileDiff({ file, early }: { file: File; early: boolean }): ReactNode {
  const rows = file.chunks.flatMap(({ content, changes }): Row[] => [{ type: "hunk", content }, ...changes]);
  const [open, setOpen] = useState(early && rows.length <= OPEN_LINES);
  const [shown, setShown] = useState(PAGE_LINES);
  return (
    <div className="diff-file">
      <button type="button" className="diff-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        {open ? <ChevronDown size={14} /> : <ChevronRight size={14} />}
        <span className="diff-name">{nameOf(file)}</span>
        <span className="muted">{kindOf(file)}</span>
        <Counts files={[file]} />
      </button>
      {open && rows.length === 0 && <p className="muted">No lines to show: it is binary, empty or unchanged.</p>}
      {open && rows.length > 0 && (
        <table aria-label={nameOf(file)}>
          <tbody>
            {keyed(rows.slice(0, shown)).map(([key, row]) => (
              <Line key={key} row={row} />
            ))}
          </tbody>
        </table>
      )}
      {open && rows.length > shown && (
        <p>
          <Button onClick={() => setShown(shown + PAGE_LINES)}>Show more ({rows.length - shown} lines left)</Button>
        </p>
      )}
    </div>
  );
}

function Line({ row }: { row: Row }): ReactNode {
  const [before, after] = lineNumbers(row);
  return (
    <tr data-type={row.content.startsWith("\\") ? "hunk" : row.type}>
      <td>{before}</td>
      <td>{after}</td>
      <td>{row.content}</td>
    </tr>
  );
}

function lineNumbers(row: Row): [before?: number, after?: number] {
  // "\ No newline at end of file" is no line of the file.
  if (row.type === "hunk" || row.content.startsWith("\\")) return [];
  if (row.type === "normal") return [row.ln1, row.ln2];
  return row.type === "add" ? [undefined, row.ln] : [row.ln];
}

function Counts({ files }: { files: readonly File[] }): ReactNode {
  const sum = (field: "additions" | "deletions"): number => files.reduce((total, file) => total + file[field], 0);
  return <LineCounts added={sum("additions")} removed={sum("deletions")} />;
}

export function LineCounts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="diff-counts">
      <span>+{added}</span> <span>−{removed}</span>
    </span>
  );
}

function nameOf({ from = "", to = "", deleted, new: added }: File): string {
  if (deleted) return from;
  return added || from === to ? to : `${from} → ${to}`;
}

function kindOf({ deleted, new: added, oldMode, newMode }: File): string {
  if (added || deleted) return added ? "added" : "deleted";
  return oldMode === newMode ? "" : `mode ${oldMode} → ${newMode}`;
}
