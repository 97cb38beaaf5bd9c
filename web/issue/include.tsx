import { type ReactElement, useRef } from "react";
import type { IssueRef } from "../../src/domain/issue.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { Outcome } from "../actions/outcome.tsx";
import { send, useAction } from "../actions/send.ts";
import { useSteady } from "../actions/steady.ts";
import { issueKey, issuePath } from "../components/format.ts";

/** Posts `/include` for one outsider. */
export function Include({ issue, login }: { issue: IssueRef; login: string }): ReactElement {
  const subject = `include:${login}:${issueKey(issue)}`;
  const action = useAction(subject);
  const form = useRef<HTMLDivElement>(null);
  // The next outsider's button moves up when this one goes, and must not take a second tap.
  const steady = useSteady(form, login);
  const include = (): void =>
    send({
      ...{ subject, path: `/api${issuePath(issue, "/comments")}` },
      body: { body: `/include @${login}` },
      success: "Included.",
      changes: [["issue", issue.repo, issue.number]],
    });
  return (
    <div ref={form} className="issue-side-form">
      <ActionButton ready={steady && !action?.busy} onPress={include}>
        Include @{login}
      </ActionButton>
      <Outcome action={action} />
    </div>
  );
}
