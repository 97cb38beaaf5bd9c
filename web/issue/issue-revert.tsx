import { type ReactNode, useState } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { RevertForm } from "../request/revert-form.tsx";

/** Offered on a merged issue. It stays afterwards, to say what came of it. */
export function IssueRevert({ issue: { card, revertId } }: { issue: IssueDetail }): ReactNode {
  const [offered, setOffered] = useState(false);
  if (!offered && revertId !== null) setOffered(true);
  return offered && <RevertForm issue={card} request={revertId} />;
}
