import { type ReactElement, useState } from "react";
import type { IssueRef } from "../../src/domain/issue.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { useDraft } from "../actions/drafts.ts";
import { Outcome } from "../actions/outcome.tsx";
import { send, useAction } from "../actions/send.ts";
import { Button } from "../components/button.tsx";
import { issueKey, issuePath } from "../components/format.ts";
import { onModEnter } from "../components/submit-keys.ts";

/** Posts `/remember`, which answers no request and works on a finished issue too. */
export function Remember({ issue }: { issue: IssueRef }): ReactElement {
  const subject = `remember:${issueKey(issue)}`;
  const action = useAction(subject);
  const [lesson, setLesson] = useDraft(subject);
  const [open, setOpen] = useState(lesson !== "" || action !== undefined);
  const ready = lesson.trim() !== "" && !action?.busy;
  const remember = (): void => {
    if (!ready) return;
    send({
      ...{ subject, path: `/api${issuePath(issue, "/comments")}` },
      body: { body: `/remember ${lesson.trim()}` },
      success: "Taken. An issue is filed to add it.",
      drafts: { [subject]: lesson },
      changes: [["issue", issue.repo, issue.number]],
    });
  };
  return (
    <div className="issue-side-form">
      <Button aria-expanded={open} onClick={() => setOpen(true)}>
        Remember a lesson…
      </Button>
      {open && (
        <>
          <textarea
            rows={3}
            aria-label="The lesson"
            placeholder="A rule for the repository's instructions…"
            value={lesson}
            onChange={({ target }) => setLesson(target.value)}
            onKeyDown={onModEnter(remember)}
          />
          <ActionButton variant="primary" ready={ready} onPress={remember}>
            File the lesson
          </ActionButton>
          <Outcome action={action} />
        </>
      )}
    </div>
  );
}
