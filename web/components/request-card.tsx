import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { type ReactElement, type ReactNode, useEffect, useRef } from "react";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { postJson } from "../api.ts";
import { Button } from "./button.tsx";
import { issuePath } from "./format.ts";
import { Markdown } from "./markdown.tsx";
import { OptionCards } from "./option-cards.tsx";
import { RequestActions } from "./request-actions.tsx";
import { WaitBadge } from "./wait-badge.tsx";
import "./request-card.css";

/** The leading mention only makes the forge notify someone, so the dashboard hides it. */
const OPENING_MENTION = /^@\S+ /;

interface RequestCardProps {
  item: InboxItem;
  /** Names the issue, where the page around it does not. */
  heading?: ReactNode;
}

/** Something that waits for a person, with the ways to answer it. */
export function RequestCard({ item, heading }: RequestCardProps): ReactElement {
  return (
    <article className="request">
      <header className="request-head">
        {heading}
        <WaitBadge cause={item.for} />
      </header>
      {/* A follow-up is a new request, and starts with a clean form. */}
      <Request key={`${item.id} ${item.for}`} item={item} />
    </article>
  );
}

function Request({ item }: { item: InboxItem }): ReactElement {
  const client = useQueryClient();
  const answer = useMutation({
    mutationFn: (body: string) =>
      postJson(`/api${issuePath(item, "/comments")}`, { body, request: item.id ?? undefined }),
    onSettled: () => client.invalidateQueries({ queryKey: ["issue", item.repo, item.number] }),
  });
  const { question } = item;
  const disabled = answer.isPending;
  return (
    <>
      <div className={question ? "request-question" : undefined}>
        <Markdown>{question?.text ?? item.message?.replace(OPENING_MENTION, "") ?? item.detail}</Markdown>
      </div>
      {answer.isSuccess ? (
        <Sent body={answer.variables} onMore={answer.reset} />
      ) : (
        <>
          {question && (
            <OptionCards
              options={question.options}
              disabled={disabled}
              onChoose={(letter) => answer.mutate(`/choose ${letter}`)}
            />
          )}
          <RequestActions item={item} disabled={disabled} onSend={answer.mutate} />
        </>
      )}
      {answer.error && (
        <p role="alert" className="error">
          {answer.error.message}
        </p>
      )}
    </>
  );
}

function Sent({ body, onMore }: { body: string; onMore(): void }): ReactElement {
  const note = useRef<HTMLParagraphElement>(null);
  // The button that had the focus is gone.
  useEffect(() => note.current?.focus({ preventScroll: true }), []);
  return (
    <p ref={note} role="status" tabIndex={-1} className="request-sent">
      <Check size={16} /> Sent: <q>{body}</q>
      <Button variant="quiet" onClick={onMore}>
        Answer again
      </Button>
    </p>
  );
}
