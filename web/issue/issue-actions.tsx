import { type ReactNode, useState } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { useDraft } from "../actions/drafts.ts";
import { useAction } from "../actions/send.ts";
import { issueKey } from "../components/format.ts";
import { RequestCard } from "../request/request-card.tsx";

/** The issue's request and controls, in one card. It holds still during an action, and stays when the issue ends. */
export function IssueActions({ issue }: { issue: IssueDetail }): ReactNode {
  const action = useAction(issueKey(issue.card));
  const [draft] = useDraft(issueKey(issue.card));
  const [shown, setShown] = useState(issue);
  const open = issue.buttons.length > 0;
  if (shown !== issue && open && !action?.busy) setShown(issue);
  const [needed, setNeeded] = useState(false);
  if (!needed && (open || draft !== "" || action)) setNeeded(true);
  if (!needed) return null;

  const { card, request, requestId: id, buttons, redoable } = shown;
  const offer = { repo: card.repo, number: card.number, id, buttons, redoable };
  return <RequestCard item={request} offer={offer} open={open} action={action} />;
}
