import type { ReactElement } from "react";
import { Badge, type Tone } from "./badge.tsx";
import { WAIT_NAMES } from "./format.ts";

type Cause = keyof typeof WAIT_NAMES;

const TROUBLE: readonly Cause[] = ["failure", "cap", "setup", "error"];
const ASKS: readonly Cause[] = ["choice", "answer", "author", "abort", "child", "person", "paused"];

function toneOf(cause: Cause): Tone {
  if (TROUBLE.includes(cause)) return "danger";
  return ASKS.includes(cause) || cause.endsWith("_approval") ? "warning" : "neutral";
}

export function WaitBadge({ cause }: { cause: Cause }): ReactElement {
  return <Badge tone={toneOf(cause)}>{WAIT_NAMES[cause]}</Badge>;
}
