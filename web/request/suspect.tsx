import type { ReactElement } from "react";
import { Link } from "wouter";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { issuePath, whereItIs } from "../components/format.ts";
import { useCard } from "../queries.ts";
import { RevertForm } from "./revert-form.tsx";

interface SuspectProps {
  repo: string;
  suspect: NonNullable<InboxItem["suspects"]>[number];
  /** False once the base is no longer listed as red. */
  open: boolean;
}

/** An issue that merged right before the base turned red. */
export function Suspect({ repo, suspect: { number, title, request_id }, open }: SuspectProps): ReactElement {
  const card = useCard({ repo, number });
  return (
    <RevertForm issue={{ repo, number }} request={open ? request_id : null}>
      <p>
        <Link href={issuePath({ repo, number })}>{title}</Link>{" "}
        {request_id === null && card && (
          <span className="muted">{card.reverting ? "Being reverted" : whereItIs(card)}</span>
        )}
      </p>
    </RevertForm>
  );
}
