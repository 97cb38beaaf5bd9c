import { messageOf } from "../../domain/errors.ts";
import { PROBLEM_TITLES } from "../../domain/people/holds.ts";
import type { SharedRecords } from "../../domain/records.ts";
import { exponentialBackoff, isAhead } from "../../domain/rules/decide.ts";
import { PATIENCE_MS, scopes } from "../../domain/rules/problems.ts";
import { oneLine } from "../../domain/text/format.ts";
import { sanitizeForChat } from "../../domain/text/sanitize.ts";
import type { Pipeline } from "../pipeline.ts";
import { type OpenProblem, openProblems, readTroubles, type Troubles } from "./list.ts";

interface Audience extends Pick<Pipeline, "store" | "clock" | "log"> {
  /** The way to each repository's `notify_url`, where it has one. */
  repos: ReadonlyMap<string, Pipeline["notify"]>;
}

const FIRST_RETRY_MS = 2000;
/** The longest poll interval, so the watcher has by then met what an issue met. */
const SAME_CAUSE_MS = 600_000;
const ABANDONED_MS = 3_600_000;

/** Tells `notify_url` of each problem once, however many issues it holds up and however often `run` starts. */
export async function announceProblems(audience: Audience): Promise<void> {
  const { store, clock, repos } = audience;
  const notices = await store.records.notices.all();
  const troubles = await readTroubles(store);
  await forgetEnded(audience, troubles, [...notices.keys()]);
  for (const problem of await openProblems(store, [...repos.keys()], clock.now(), troubles)) {
    const isShared = problem.for === "provider" || problem.scope === scopes.budget();
    const notify = repos.get(problem.repo) ?? (isShared ? [...repos.values()].find(Boolean) : undefined);
    if (!notify || covers(notices.get(problem.scope), problem)) continue;
    // In a fleet, another `run` may be about to send the same.
    await store.withLease("notices", () => send(audience, problem, notify));
  }
}

async function forgetEnded(
  { store, clock }: Audience,
  { heldUp, outages }: Troubles,
  announced: readonly string[],
): Promise<void> {
  const isHeldUp = (scope: string): boolean => heldUp.some((group) => group.scope === scope);
  // Nothing tries it any more, as when its agent or repository has left the settings.
  for (const [key, { scope, nextTry }] of outages) {
    if (nextTry + ABANDONED_MS < clock.now() && !isHeldUp(scope)) await store.records.outages.delete(key);
  }
  for (const scope of announced) {
    const goesOn = [...heldUp.filter(({ needsPerson }) => needsPerson), ...outages.values()].some(
      (one) => one.scope === scope,
    );
    if (!goesOn) await store.records.notices.delete(scope);
  }
}

async function send(
  { store, clock, log }: Audience,
  problem: OpenProblem,
  notify: (text: string) => Promise<void>,
): Promise<void> {
  const last = await store.records.notices.get(problem.scope);
  const retryAt = last && !last.sent ? last.at + exponentialBackoff(FIRST_RETRY_MS, last.tries) : 0;
  if (covers(last, problem) || isAhead(retryAt, clock.now(), PATIENCE_MS)) return;
  const failure = await notify(sanitizeForChat(messageFor(problem))).catch(messageOf);
  if (failure)
    log.warn(`notify_url was not told of a problem in ${problem.repo}, as ${failure}. It will be tried again.`);
  await store.records.notices.set(problem.scope, { sent: !failure, tries: (last?.tries ?? 0) + 1, at: clock.now() });
}

/** An outage that began well after the notice is another matter, though it holds up the same repository. */
function covers(notice: SharedRecords["notices"] | undefined, { since = 0 }: OpenProblem): boolean {
  return notice?.sent === true && since <= notice.at + SAME_CAUSE_MS;
}

function messageFor({ for: cause, repo, detail, first, count }: OpenProblem): string {
  const others = count > 1 ? ` and ${count - 1} more` : "";
  const heldUp = first ? `\nIt holds up #${first.number}${others}.` : "";
  return `${repo} needs you: ${PROBLEM_TITLES[cause]}\n${oneLine(detail, 700)}${heldUp}`;
}
