import type { Issue } from "../../domain/issue.ts";
import { fold, preview } from "../../domain/journal/fold.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import type { Pipeline } from "../pipeline.ts";

/** What prompts would be told of the issue if it were labelled now. Nothing is journalled, and no directive is followed. */
export async function snapshotOf(_reader: Pick<Pipeline, "settings" | "forge">, issue: Issue): Promise<IssueState> {
  const { title, body, author, labels } = issue;
  return preview(fold([]), [
    { type: "recorded", title, body, author },
    { type: "observed", cursor: 0, labels: [...labels], open: true },
  ]);
}
