import { Check, CircleAlert, Hourglass } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { CodeSpans } from "../components/code-spans.tsx";
import type { SentAction } from "./send.ts";
import "./outcome.css";

const ICONS = { sending: Hourglass, waiting: Hourglass, done: Check, refused: CircleAlert, unknown: CircleAlert };

function wordsFor({ state, success, reason = "", busy }: SentAction): string {
  return {
    sending: "Sending…",
    waiting: busy ? "Posted. Waiting for the pipeline to take it…" : "Posted, but the pipeline has yet to read it.",
    done: success,
    refused: `Refused. ${reason}`,
    unknown: reason,
  }[state];
}

/** What came of an action, and then `children`. Its room is kept from the start, so that nothing moves when it fills. */
export function Outcome({ action, children }: { action?: SentAction; children?: ReactNode }): ReactElement {
  const Icon = action && ICONS[action.state];
  const failed = action?.state === "refused" || action?.state === "unknown";
  return (
    <p role="status" className="outcome" data-state={action?.state}>
      {action && Icon && (
        <span role={failed ? "alert" : undefined} className="outcome-words">
          <Icon size={15} /> <CodeSpans>{wordsFor(action)}</CodeSpans>{" "}
        </span>
      )}
      {children}
    </p>
  );
}
