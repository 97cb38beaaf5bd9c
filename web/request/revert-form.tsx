import { type ReactElement, type ReactNode, useRef, useState } from "react";
import type { IssueRef } from "../../src/domain/issue.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { useDraft } from "../actions/drafts.ts";
import { Outcome } from "../actions/outcome.tsx";
import { send, useAction } from "../actions/send.ts";
import { useSteady } from "../actions/steady.ts";
import { Button } from "../components/button.tsx";
import { issueKey, issuePath } from "../components/format.ts";
import { onModEnter } from "../components/submit-keys.ts";

interface RevertFormProps {
  issue: IssueRef;
  /** Names the merge. Null once that cannot be reverted. */
  request: string | null;
  /** Stands beside the button. */
  children?: ReactNode;
}

/** Revert, and the step that confirms it. It holds its place once shown, so that nothing slides under a second tap. */
export function RevertForm({ issue, request, children }: RevertFormProps): ReactElement {
  const subject = `revert:${issueKey(issue)}`;
  const action = useAction(subject);
  const [why, setWhy] = useDraft(subject);
  // The merge for which Revert was pressed, so that its confirmation does not carry over to a later one.
  const [pressedFor, setPressedFor] = useState<string | null>(null);
  const confirming = request !== null && pressedFor === request;
  const form = useRef<HTMLDivElement>(null);
  const steady = useSteady(form, JSON.stringify([request, confirming]));
  const open = request !== null && !action?.busy;
  const ready = open && steady;

  const confirm = (): void => {
    if (!ready) return;
    setPressedFor(null);
    send({
      ...{ subject, request, path: `/api${issuePath(issue, "/comments")}` },
      body: { body: `/revert ${why.trim()}`.trim(), request },
      success: `The revert of #${issue.number} has begun.`,
      drafts: why === "" ? {} : { [subject]: why },
      changes: [["inbox"], ["issue", issue.repo, issue.number]],
    });
  };
  return (
    <div ref={form} className="request-revert">
      <div className="request-buttons">
        <ActionButton variant="danger" aria-expanded={confirming} ready={open} onPress={() => setPressedFor(request)}>
          Revert #{issue.number}…
        </ActionButton>
        {children}
      </div>
      {confirming && (
        <div className="request-confirm">
          <p>
            This takes the change out of the base, through a pull request and the usual checks, and reopens the issue.
          </p>
          <textarea
            rows={2}
            aria-label="Why (optional)"
            placeholder="Why (optional)…"
            value={why}
            onChange={({ target }) => setWhy(target.value)}
            onKeyDown={onModEnter(confirm)}
          />
          <ActionButton variant="danger" ready={ready} onPress={confirm}>
            Revert this change
          </ActionButton>
          <Button onClick={() => setPressedFor(null)}>Keep it</Button>
        </div>
      )}
      <Outcome action={action} />
    </div>
  );
}
