import { setTimeout as sleep } from "node:timers/promises";
import type { Role } from "../../domain/answers.ts";
import { fold } from "../../domain/journal/fold.ts";
import type { Run } from "../../domain/journal/state.ts";
import type { TranscriptLine } from "../../ports/agent.ts";
import type { Project } from "../wiring/project.ts";
import { requireIssue } from "./issues.ts";

export interface LogLine extends TranscriptLine {
  run: number;
  role: Role;
}

const PAGE = 500;
const FOLLOW_MS = 250;

/** The issue's transcripts, oldest first. Following goes on until the issue is finished or the signal is aborted. */
export async function* readLogs(
  project: Project,
  number: number,
  { follow, signal }: { follow: boolean; signal?: AbortSignal },
): AsyncIterable<LogLine> {
  const { journals, transcripts } = project.store;
  const issue = { repo: project.name, number };
  await requireIssue(project, number);
  let runs: readonly Run[] = [];
  let after = 0;
  while (!signal?.aborted) {
    const finished = !follow || Boolean((await journals.summary(issue))?.finishedAt);
    const lines = await transcripts.read(issue, after, PAGE);
    for (const { id, run, kind, text } of lines) {
      if (run > runs.length) runs = fold(await journals.read(issue)).runs;
      const role = runs[run - 1]?.role;
      if (role) yield { run, role, kind, text };
      after = id;
    }
    if (lines.length === 0 && finished) return;
    if (lines.length === 0) await sleep(FOLLOW_MS);
  }
}
