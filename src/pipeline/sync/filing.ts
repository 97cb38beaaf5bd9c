import type { NewIssue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";

/** Allows for a forge whose clock differs from ours. */
const CLOCK_SLACK_MS = 3_600_000;

/**
 * Files an issue for the journal's, once, and returns its number. `intent` is journalled first, and `triedAt` is when it
 * last was: that try may have filed the issue, which is then known by the hidden marker that its body starts with.
 */
export async function fileOnce(
  { forge }: Pipeline,
  journal: Journal,
  issue: NewIssue,
  { intent, triedAt }: { intent: Event; triedAt: number | undefined },
): Promise<number | undefined> {
  if (triedAt !== undefined) {
    const [self, since] = [await forge.self(), triedAt - CLOCK_SLACK_MS];
    const [marker = issue.body] = issue.body.split("\n");
    for (const { number, updatedAt } of await forge.listIssues(since)) {
      const other = number > journal.number && updatedAt >= since ? await forge.readIssue(number) : undefined;
      if (other?.author === self && other.body.startsWith(marker)) return number;
    }
  }
  await journal.append(intent);
  return (await forge.createIssues([issue]))[0];
}
