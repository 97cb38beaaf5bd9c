import { useMutation, useQueryClient } from "@tanstack/react-query";
import { OctagonX, Pause, Play, RotateCcw } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useState } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { oneLine } from "../../src/domain/text/format.ts";
import { postJson } from "../api.ts";
import { Button } from "../components/button.tsx";
import { issuePath, STAGE_NAMES } from "../components/format.ts";
import { submitOnModEnter } from "../components/submit-keys.ts";

interface Sender {
  send(body: string, onSuccess?: () => void): void;
}

/** The directives available for the issue, except those that its open request already offers. */
export function Controls({ issue }: { issue: IssueDetail }): ReactNode {
  const { card, paused, request, redoable } = issue;
  const client = useQueryClient();
  const comment = useMutation({
    mutationFn: (body: string) => postJson(`/api${issuePath(card, "/comments")}`, { body }),
    // Not awaited: on a busy issue each event restarts the read, and clicks are ignored until this returns.
    onSettled: () => void client.invalidateQueries({ queryKey: ["issue", card.repo, card.number] }),
  });
  if (card.state === "closed" || card.stage === null || card.stage === "merged") return null;

  // Buttons stay enabled while a comment is on its way, since disabling one takes the keyboard's focus from it.
  const send: Sender["send"] = (body, onSuccess) => {
    if (!comment.isPending) comment.mutate(body, { onSuccess });
  };
  const offered = (action: "steer" | "redo"): boolean => request?.actions.includes(action) ?? false;
  const stopped = card.stage === "hitl" && !request?.actions.some((action) => ["reply", "approve"].includes(action));
  return (
    <section className="issue-controls" aria-busy={comment.isPending}>
      <h2>Controls</h2>
      {!offered("steer") && <Steer send={send} />}
      {!offered("redo") && <Redo stages={redoable} send={send} />}
      {stopped ? (
        <p className="muted">It is stopped. The ways to go on are above.</p>
      ) : (
        <div className="issue-buttons">
          <Button onClick={() => send(paused ? "/resume" : "/pause")}>
            {paused ? <Play size={14} /> : <Pause size={14} />} {paused ? "End the pause" : "Pause"}
          </Button>
          <Abort send={send} />
        </div>
      )}
      <p role="status" className={comment.error ? "error" : "muted"}>
        {comment.error?.message ?? (comment.isSuccess && `Sent: ${oneLine(comment.variables, 80)}`)}
      </p>
    </section>
  );
}

function Steer({ send }: Sender): ReactNode {
  const [text, setText] = useState("");
  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    if (text.trim()) send(`/steer ${text}`, () => setText(""));
  };
  return (
    <form onSubmit={submit}>
      <textarea
        rows={3}
        required
        aria-label="Guidance"
        placeholder="Guidance for this run and every later one…"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={submitOnModEnter}
      />
      <Button type="submit" variant={text.trim() ? "primary" : "default"}>
        Steer
      </Button>
    </form>
  );
}

function Redo({ stages, send }: Sender & { stages: IssueDetail["redoable"] }): ReactNode {
  const [picked, setPicked] = useState<string>();
  const stage = stages.find((name) => name === picked) ?? stages.at(-1);
  return (
    <div className="issue-buttons">
      <select aria-label="Stage to redo" value={stage} onChange={({ target }) => setPicked(target.value)}>
        {stages.map((name) => (
          <option key={name} value={name}>
            {STAGE_NAMES[name]}
          </option>
        ))}
      </select>
      <Button onClick={() => send(`/redo ${stage}`)}>
        <RotateCcw size={14} /> Redo
      </Button>
    </div>
  );
}

function Abort({ send }: Sender): ReactNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button variant={asking ? "default" : "danger"} aria-expanded={asking} onClick={() => setAsking(!asking)}>
        {!asking && <OctagonX size={14} />} {asking ? "Keep going" : "Abort…"}
      </Button>
      {asking && (
        <div className="issue-confirm">
          <p>This stops the issue until you resume it. Its work so far is kept.</p>
          <Button variant="danger" onClick={() => send("/abort", () => setAsking(false))}>
            Abort this issue
          </Button>
        </div>
      )}
    </>
  );
}
