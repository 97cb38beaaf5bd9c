import { type ReactElement, type SyntheticEvent, useState } from "react";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { CAUSES } from "../../src/domain/people/holds.ts";
import { WORK_STAGES } from "../../src/domain/rules/stages.ts";
import { Button } from "./button.tsx";
import { STAGE_NAMES } from "./format.ts";
import { submitOnModEnter } from "./submit-keys.ts";

interface RequestActionsProps {
  item: InboxItem;
  disabled: boolean;
  onSend(body: string): void;
}

/** The actions that fit a request, but for its options. Each one posts a comment. */
export function RequestActions({ item, disabled, onSend }: RequestActionsProps): ReactElement | null {
  const { actions } = item;
  const [text, setText] = useState("");
  const [stage, setStage] = useState("plan");
  if (actions.length === 0) return null;

  const replies = actions.includes("reply");
  const writes = replies || actions.includes("steer");
  const prompt = promptFor(item);
  // Once something is written, the button that sends it leads: the others would leave it behind.
  const leading = text.trim() ? "reply" : actions[0];
  const look = (action: string): "primary" | "default" => (leading === action ? "primary" : "default");
  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    if (!disabled && text.trim()) onSend(replies ? text : `/steer ${text}`);
  };
  return (
    <form className="request-form" onSubmit={submit}>
      {writes && (
        <textarea
          rows={2}
          required
          aria-label={prompt}
          placeholder={`${prompt}…`}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={submitOnModEnter}
        />
      )}
      <div className="request-buttons">
        {writes && (
          <Button type="submit" variant={look("reply")} disabled={disabled || !text.trim()}>
            {replies ? "Send reply" : "Send guidance"}
          </Button>
        )}
        {actions.includes("approve") && (
          <Button variant={look("approve")} disabled={disabled} onClick={() => onSend("/approve")}>
            Approve
          </Button>
        )}
        {actions.includes("resume") && (
          <Button variant={look("resume")} disabled={disabled} onClick={() => onSend("/resume")}>
            {CAUSES[item.for].resumeButton}
          </Button>
        )}
        {actions.includes("redo") && (
          <span className="request-redo">
            <select aria-label="Stage to redo" value={stage} onChange={(event) => setStage(event.target.value)}>
              {WORK_STAGES.map((name) => (
                <option key={name} value={name}>
                  {STAGE_NAMES[name]}
                </option>
              ))}
            </select>
            <Button disabled={disabled} onClick={() => onSend(`/redo ${stage}`)}>
              Redo
            </Button>
          </span>
        )}
      </div>
    </form>
  );
}

function promptFor({ question, actions }: InboxItem): string {
  if (question) return "Or answer in your own words";
  if (actions.includes("approve")) return "Say what should change";
  return actions.includes("reply") ? "Your answer" : "Guidance for the next attempt";
}
