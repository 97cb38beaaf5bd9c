import type { Issue } from "../../domain/issue.ts";
import { stageOfLabel } from "../../domain/labels.ts";
import { isWorkStage } from "../../domain/rules/stages.ts";
import type { Pipeline } from "../pipeline.ts";

/** Whether a trusted person wrote the text, or gave it a label that starts work when it was as it is now. */
export async function isVouchedFor(
  { forge: { server }, settings }: Pick<Pipeline, "forge" | "settings">,
  issue: Issue,
  trusts: (login: string) => Promise<boolean>,
): Promise<boolean> {
  if (!server || (await trusts(issue.author))) return true;
  for (const change of issue.history) {
    const stage = change.kind === "labelled" && stageOfLabel(settings.label_prefix, change.label);
    if (!stage || !isWorkStage(stage) || !(await trusts(change.actor))) continue;
    // Only the first counts. A later one may be the pipeline's own, which vouches for no edit.
    return !(await server.editedSince(issue.number, change.at));
  }
  return false;
}
