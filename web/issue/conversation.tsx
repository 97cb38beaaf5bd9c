import type { ReactNode } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { withoutChildMarker } from "../../src/domain/rules/epic.ts";
import { Markdown } from "../components/markdown.tsx";
import { Ago } from "../components/time.tsx";
import { Attachments } from "./attachments.tsx";
import { Section } from "./section.tsx";

export function Description({ issue }: { issue: IssueDetail }): ReactNode {
  const { card, body, author, attachments, attachmentsError } = issue;
  return (
    <Section title="Description" note={`by ${author}`}>
      {body.trim() ? (
        <Markdown>{withoutChildMarker(body)}</Markdown>
      ) : (
        attachments.length === 0 && <p className="muted">There is only the title.</p>
      )}
      <Attachments issue={card} files={attachments} />
      {attachmentsError && <p className="error">{attachmentsError}</p>}
    </Section>
  );
}

export function Conversation({ issue: { card, comments } }: { issue: IssueDetail }): ReactNode {
  if (comments.length === 0) return null;
  return (
    <Section title="Comments">
      {comments.map(({ id, author, body, at, editedAt, attachments }) => (
        <div key={id} className="issue-entry">
          <p className="muted">
            {author} · <Ago at={at} />
            {editedAt !== undefined && " · edited"}
          </p>
          <Markdown>{body}</Markdown>
          <Attachments issue={card} comment={id} files={attachments} />
        </div>
      ))}
    </Section>
  );
}
