import type { ReactNode } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { withoutChildMarker } from "../../src/domain/rules/epic.ts";
import { Markdown } from "../components/markdown.tsx";
import { Ago } from "../components/time.tsx";
import { Section } from "./section.tsx";

export function Description({ issue: { body, author } }: { issue: IssueDetail }): ReactNode {
  return (
    <Section title="Description" note={`by ${author}`}>
      {body.trim() ? (
        <Markdown>{withoutChildMarker(body)}</Markdown>
      ) : (
        <p className="muted">There is only the title.</p>
      )}
    </Section>
  );
}

export function Conversation({ issue: { comments } }: { issue: IssueDetail }): ReactNode {
  if (comments.length === 0) return null;
  return (
    <Section title="Comments">
      {comments.map(({ id, author, body, at }) => (
        <div key={id} className="issue-entry">
          <p className="muted">
            {author} · <Ago at={at} />
          </p>
          <Markdown>{body}</Markdown>
        </div>
      ))}
    </Section>
  );
}
