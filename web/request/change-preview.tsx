import { FileDiff } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { IssueRef } from "../../src/domain/issue.ts";
import type { ChangePreview as Preview } from "../../src/domain/text/change-preview.ts";
import { Button } from "../components/button.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Diff, LineCounts } from "../components/diff.tsx";
import { Markdown } from "../components/markdown.tsx";
import "./change-preview.css";

/** What approving would let through. The diff opens over the page, so that the list keeps its place. */
export function ChangePreview({ issue, change }: { issue: IssueRef; change: Preview }): ReactElement {
  const [open, setOpen] = useState(false);
  return (
    <div className="preview">
      <Markdown>{change.summary}</Markdown>
      <dl>
        {change.lines.map(({ label, text, tone, files = [] }) => (
          <div key={label + text}>
            <dt>{label}</dt>
            <dd>
              <p data-tone={tone}>{text}</p>
              {files.map(({ path, binary, ...counts }) => (
                <p key={path} className="preview-file">
                  <code>{path}</code> {binary ? <span className="muted">binary</span> : <LineCounts {...counts} />}
                </p>
              ))}
            </dd>
          </div>
        ))}
      </dl>
      <Button onClick={() => setOpen(true)}>
        <FileDiff size={14} /> Show the diff
      </Button>
      <Dialog large title={`The change for #${issue.number}`} open={open} onClose={() => setOpen(false)}>
        <Diff issue={issue} head={change.commit} />
      </Dialog>
    </div>
  );
}
