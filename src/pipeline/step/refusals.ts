import type { Journal } from "../journal.ts";

const MAX_FOR_AN_ISSUE = 30;

/** Journals each host that the network refused, once for the issue. */
export async function recordRefusals(journal: Journal, entries: readonly string[] = []): Promise<void> {
  if (entries.length === 0) return;
  await journal.update(({ refusedHosts }) =>
    [...new Set([...refusedHosts, ...entries])]
      .slice(refusedHosts.length, MAX_FOR_AN_ISSUE)
      .map((entry) => ({ type: "host_refused", entry })),
  );
}
