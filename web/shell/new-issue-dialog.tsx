import { useMutation } from "@tanstack/react-query";
import { type ReactElement, type SyntheticEvent, useId, useState } from "react";
import { useLocation } from "wouter";
import type { Board } from "../../src/app/operations/board.ts";
import { postJson } from "../api.ts";
import { Button } from "../components/button.tsx";
import { submitOnModEnter } from "../components/submit-keys.ts";
import { Dialog } from "./dialog.tsx";

interface NewIssueDialogProps {
  open: boolean;
  repos: Board["repos"];
  onClose(): void;
}

const BLANK = { title: "", body: "" };

/** The form's text is kept when the dialog closes, so that an accidental Escape loses nothing. */
export function NewIssueDialog({ open, repos, onClose }: NewIssueDialogProps): ReactElement {
  const id = useId();
  const [, navigate] = useLocation();
  const [form, setForm] = useState(BLANK);
  const [chosen, setChosen] = useState<string>();
  const repo = chosen ?? repos[0]?.name;
  const file = useMutation({
    mutationFn: () => postJson(`/api/issues?${new URLSearchParams(repo ? { repo } : {})}`, form),
    onSuccess: () => {
      setForm(BLANK);
      onClose();
      navigate("/");
    },
  });
  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    if (!file.isPending) file.mutate();
  };
  return (
    <Dialog title="New issue" open={open} onClose={onClose}>
      <form onSubmit={submit}>
        <div className="dialog-field">
          <label htmlFor={`${id}-title`}>Title</label>
          <input
            id={`${id}-title`}
            required
            autoComplete="off"
            value={form.title}
            onChange={(event) => setForm({ ...form, title: event.target.value })}
          />
        </div>
        <div className="dialog-field">
          <label htmlFor={`${id}-body`}>Description</label>
          <textarea
            id={`${id}-body`}
            rows={7}
            placeholder="What should change, and how would you know that it worked?"
            value={form.body}
            onChange={(event) => setForm({ ...form, body: event.target.value })}
            onKeyDown={submitOnModEnter}
          />
        </div>
        {repos.length > 1 && (
          <div className="dialog-field">
            <label htmlFor={`${id}-repo`}>Repository</label>
            <select id={`${id}-repo`} value={repo} onChange={(event) => setChosen(event.target.value)}>
              {repos.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </div>
        )}
        {file.error && (
          <p role="alert" className="error">
            {file.error.message}
          </p>
        )}
        <div className="dialog-foot">
          <p className="muted">A rough idea will do: a vague issue is researched first.</p>
          <Button type="submit" variant="primary">
            {file.isPending ? "Filing…" : "File issue"}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
