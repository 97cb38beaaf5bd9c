import { type ReactElement, type SyntheticEvent, useEffect, useId, useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import type { Board } from "../../src/app/operations/board.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { useDraft } from "../actions/drafts.ts";
import { FilePicker, useFilePicker } from "../actions/file-picker.tsx";
import { Outcome } from "../actions/outcome.tsx";
import { send, useAction } from "../actions/send.ts";
import { Dialog } from "../components/dialog.tsx";
import { onModEnter } from "../components/submit-keys.ts";

interface NewIssueProps {
  repos: Board["repos"];
  onClose(): void;
}

const SUBJECT = "new-issue";
const [TITLE, BODY, REPO] = ["new-issue-title", "new-issue-body", "new-issue-repo"];

export function NewIssueDialog({ open, ...props }: NewIssueProps & { open: boolean }): ReactElement {
  return (
    <Dialog title="New issue" open={open} onClose={props.onClose}>
      <NewIssueForm {...props} />
    </Dialog>
  );
}

function NewIssueForm({ repos, onClose }: NewIssueProps): ReactElement {
  const id = useId();
  const [path, navigate] = useLocation();
  const [title, setTitle] = useDraft(TITLE);
  const [body, setBody] = useDraft(BODY);
  const picker = useFilePicker(BODY);
  const [lastPicked, setLastPicked] = useDraft(REPO);
  // The repository that the page is about comes before the one that was picked on an earlier occasion.
  const [picked, setPicked] = useState(useSearchParams()[0].get("repo") ?? lastPicked);
  const repo = (repos.find(({ name }) => name.toLowerCase() === picked.toLowerCase()) ?? repos[0])?.name;
  const action = useAction(SUBJECT);
  const ready = title.trim() !== "" && repo !== undefined && !action?.busy;

  const file = (event?: SyntheticEvent): void => {
    event?.preventDefault();
    if (!ready) return;
    send({
      subject: SUBJECT,
      path: `/api/issues?${new URLSearchParams({ repo })}`,
      body: { title, body },
      success: "Filed.",
      drafts: { [TITLE]: title, [BODY]: body, [REPO]: lastPicked },
      files: picker.files,
      changes: [["board"]],
    });
  };
  const finished = action?.state === "done" && !action.busy && title === "" && body === "" && picker.files.length === 0;
  useEffect(() => {
    if (!finished) return;
    onClose();
    if (path !== "/") navigate("/");
  }, [finished, path, onClose, navigate]);

  return (
    <form onSubmit={file} {...picker.target}>
      <div className="dialog-field">
        <label htmlFor={`${id}-title`}>Title</label>
        <input
          id={`${id}-title`}
          required
          autoComplete="off"
          value={title}
          onChange={({ target }) => setTitle(target.value)}
        />
      </div>
      <div className="dialog-field">
        <label htmlFor={`${id}-body`}>Description</label>
        <textarea
          id={`${id}-body`}
          rows={7}
          placeholder="What should change, and how would you know that it worked?"
          value={body}
          onChange={({ target }) => setBody(target.value)}
          onKeyDown={onModEnter(file)}
        />
        <FilePicker picker={picker} />
      </div>
      {repos.length > 1 && (
        <div className="dialog-field">
          <label htmlFor={`${id}-repo`}>Repository</label>
          <select
            id={`${id}-repo`}
            value={repo}
            onChange={({ target }) => {
              setPicked(target.value);
              setLastPicked(target.value);
            }}
          >
            {repos.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </div>
      )}
      <div className="dialog-foot">
        <Outcome action={action}>{!action && "A rough idea will do: a vague issue is researched first."}</Outcome>
        <ActionButton type="submit" variant="primary" ready={ready}>
          File issue
        </ActionButton>
      </div>
    </form>
  );
}
