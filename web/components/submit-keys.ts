import type { KeyboardEvent } from "react";

/** A text area's key handler, by which Ctrl-Enter or Cmd-Enter sends it. */
export function onModEnter(submit: () => void): (event: KeyboardEvent) => void {
  return (event) => event.key === "Enter" && (event.metaKey || event.ctrlKey) && submit();
}
