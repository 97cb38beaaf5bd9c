import type { ReactNode } from "react";
import { keyed } from "./format.ts";

/** For a sentence that may have been cut short, and so may not be valid Markdown. Only its code spans are formatted. */
export function CodeSpans({ children }: { children: string }): ReactNode {
  return keyed(children.split(/`([^`]+)`/)).map(([index, part]) =>
    index % 2 ? <code key={index}>{part}</code> : part,
  );
}
