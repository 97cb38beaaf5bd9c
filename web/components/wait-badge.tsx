import type { ReactElement } from "react";
import { CAUSES, type Cause } from "../../src/domain/people/holds.ts";
import { Badge } from "./badge.tsx";

export function WaitBadge({ cause }: { cause: Cause }): ReactElement {
  const { tone, title } = CAUSES[cause];
  return <Badge tone={tone}>{title}</Badge>;
}
