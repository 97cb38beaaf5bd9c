import { parseDocument } from "yaml";
import { z } from "zod";
import type { Check } from "../../../domain/pull-request.ts";
import type { LateJobs } from "../../../domain/rules/merge-readiness.ts";
import type { Step } from "../../step/step.ts";

const workflowSchema = z.object({
  jobs: z.record(z.string(), z.object({ name: z.coerce.string().optional(), needs: z.unknown().optional() })),
});

/**
 * The late jobs of each workflow that has an ignored job pending. That job keeps its run unfinished, so only the
 * workflow's file can tell whether another is still to come.
 */
export async function readLateJobs(step: Step, commit: string, checks: readonly Check[]): Promise<LateJobs> {
  const ignored = checks.filter(({ name, state }) => state === "pending" && step.settings.ignore_checks.includes(name));
  const late = new Map<string, string[]>();
  for (const path of new Set(ignored.flatMap(({ workflow }) => workflow?.path ?? []))) {
    const document = parseDocument((await step.repository.readFile(commit, path)) ?? "");
    const workflow = document.errors.length > 0 ? undefined : workflowSchema.safeParse(document.toJS()).data;
    late.set(
      path,
      Object.entries(workflow?.jobs ?? {}).flatMap(([id, { name = id, needs }]) => (needs === undefined ? [] : name)),
    );
  }
  return late;
}
