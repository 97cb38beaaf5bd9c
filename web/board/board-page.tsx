import type { ReactElement } from "react";

export function BoardPage(_props: { onNewIssue(): void }): ReactElement {
  return <h1>Board</h1>;
}
