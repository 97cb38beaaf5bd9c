import { type ReactNode, useState } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { GUIDANCE } from "../../src/domain/people/buttons.ts";
import { useDraftFiles } from "../actions/draft-files.ts";
import { useDraft } from "../actions/drafts.ts";
import { type SentAction, useAction } from "../actions/send.ts";
import { issueKey } from "../components/format.ts";
import { RequestCard } from "../request/request-card.tsx";

/** The issue's request and controls, in one card. It holds still during an action, and stays when the issue ends. */
export function IssueActions({ issue }: { issue: IssueDetail }): ReactNode {
  const action = useAction(issueKey(issue.card));
  const [draft] = useDraft(issueKey(issue.card));
  const files = useDraftFiles(issueKey(issue.card));
  const [shown, setShown] = useState(issue);
  const open = issue.buttons.length > 0;
  if (shown !== issue && open && !action?.busy) setShown(issue);
  const [needed, setNeeded] = useState(false);
  if (!needed && (open || draft !== "" || files.length > 0 || action)) setNeeded(true);
  if (!needed) return null;

  const { card, request, requestId, redoable } = shown;
  // An issue that has ended still has a box, for the text that was left in it.
  const buttons = shown.buttons.length > 0 ? shown.buttons : [GUIDANCE];
  const offer = { repo: card.repo, number: card.number, request_id: requestId, buttons, redoable };
  const outcome = action && fits(action, requestId) ? action : undefined;
  return <RequestCard item={request} offer={offer} open={open} action={outcome} />;
}

/** Under a later request, "Approved" or "press again" would read as if it were about that one. */
function fits({ request, state, busy }: SentAction, shown: string | null): boolean {
  return busy || request === shown || state === "refused" || (state === "done" && shown === null);
}
