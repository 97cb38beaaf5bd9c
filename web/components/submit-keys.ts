import type { KeyboardEvent } from "react";

/** Ctrl-Enter or Cmd-Enter sends a form from its text area. */
export function submitOnModEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) event.currentTarget.form?.requestSubmit();
}
