import { HIDDEN_BLOCKER } from "../domain/issue.ts";
import { fold } from "../domain/journal/fold.ts";
import type { IssueState } from "../domain/journal/state.ts";
import { earliestStage } from "../domain/labels.ts";
import { type Blocker, blockersOf, nameOf, unclearedBlockers, unfinishedEnding } from "../domain/rules/blockers.ts";
import type { Pipeline } from "./pipeline.ts";

type Reader = Pick<Pipeline, "repo" | "store" | "forge" | "settings">;

/** A longer way round is not taken for a cycle. */
const MAX_FOLLOWED = 100;

export interface Blocking {
  /** Their names, as in `#7`. */
  all: readonly string[];
  open: readonly string[];
  /** Of the open ones, those that the pipeline is not working on. */
  outside: readonly string[];
  /** The first that will not clear unless a person acts. `key` names that request. */
  stuck?: { blocker: string; key: string; detail: string };
}

type Standing =
  | { kind: "open"; inPipeline: boolean; waitsFor: readonly number[] }
  | { kind: "done" }
  | { kind: "stuck"; why: string };

/** How the issue's blockers stand. An issue with none costs no request. */
export async function readBlockers(reader: Reader, number: number, state: IssueState): Promise<Blocking> {
  const blockers = unclearedBlockers(state, reader.settings.forge.repo);
  const standings = new Map<number, Standing>();
  const standingOf = async (issue: number): Promise<Standing> => {
    const standing = standings.get(issue) ?? (await readStanding(reader, issue));
    standings.set(issue, standing);
    return standing;
  };

  const [open, outside]: [string[], string[]] = [[], []];
  let stuck: Blocking["stuck"];
  for (const blocker of blockers) {
    const name = nameOf(blocker);
    const standing = blocker.repo === undefined ? await standingOf(blocker.number) : elsewhere(blocker);
    if (standing.kind === "stuck") {
      stuck ??= { blocker: name, key: `blocker-${blocker.number}`, detail: standing.why };
    }
    if (standing.kind !== "open") continue;
    open.push(name);
    if (!standing.inPipeline) outside.push(name);
    const way = blocker.repo === undefined && !stuck && (await findWay(blocker.number, number, standingOf));
    if (way) {
      const detail = `Its blockers form a cycle: ${[number, ...way].map((each) => `#${each}`).join(" waits for ")}.`;
      stuck = { blocker: name, key: `cycle-${blocker.number}`, detail };
    }
  }
  return { all: blockers.map(nameOf), open, outside, stuck };
}

function elsewhere({ number, state }: Blocker): Standing {
  if (number === HIDDEN_BLOCKER.number) {
    const why = "It has a blocker in a repository that this account cannot read. Give the account read access there.";
    return { kind: "stuck", why };
  }
  return state === "open" ? { kind: "open", inPipeline: false, waitsFor: [] } : { kind: "done" };
}

/** One that the pipeline is working on is known from its journal, so a long chain costs no requests. */
async function readStanding({ store, repo, forge, settings }: Reader, number: number): Promise<Standing> {
  const local = (blockers: readonly Blocker[]): number[] => blockers.flatMap((one) => (one.repo ? [] : one.number));
  const summary = await store.journals.summary({ repo, number });
  if (summary?.state === "open" && summary.finishedAt === null) {
    const state = fold(await store.journals.read({ repo, number }));
    const children = summary.children.flatMap((child) => (child.state === "open" ? child.number : []));
    const waitsFor = [
      ...local(unclearedBlockers(state, settings.forge.repo)),
      ...children,
      ...(state.parent?.dependsOn ?? []),
    ];
    return { kind: "open", inPipeline: true, waitsFor };
  }
  const issue = await forge.readIssue(number);
  if (!issue) return { kind: "stuck", why: `Its blocker #${number} does not exist.` };
  if (issue.state === "open") {
    const inPipeline = (earliestStage(settings.label_prefix, issue.labels) ?? "merged") !== "merged";
    return { kind: "open", inPipeline, waitsFor: local(blockersOf(issue, settings.forge.repo)) };
  }
  const ending = unfinishedEnding(issue, summary);
  return ending ? { kind: "stuck", why: `Its blocker #${number} ${ending}.` } : { kind: "done" };
}

/** The shortest chain of open issues from `start` to `goal`, in which each waits for the next. */
async function findWay(
  start: number,
  goal: number,
  standingOf: (issue: number) => Promise<Standing>,
): Promise<number[] | undefined> {
  const ways = new Map([[start, [start]]]);
  for (const [issue, way] of ways) {
    if (issue === goal) return way;
    const standing = ways.size > MAX_FOLLOWED ? undefined : await standingOf(issue);
    for (const next of standing?.kind === "open" ? standing.waitsFor : []) {
      if (!ways.has(next)) ways.set(next, [...way, next]);
    }
  }
  return undefined;
}

/** The issues that may go on, now that these have changed. Only the end of a blocker ends a plain wait for it. */
export async function blockedBy(
  { store, repo, settings }: Omit<Reader, "forge">,
  changed: readonly { number: number; state: "open" | "closed" }[],
): Promise<number[]> {
  const found: number[] = [];
  const closed = changed.filter(({ state }) => state === "closed");
  for (const [cause, news] of [
    ["dependency", closed],
    ["blocker", changed],
  ] as const) {
    for (const number of news.length > 0 ? await store.journals.waitingFor(repo, cause) : []) {
      const blockers = unclearedBlockers(fold(await store.journals.read({ repo, number })), settings.forge.repo);
      if (blockers.some((blocker) => news.some((issue) => issue.number === blocker.number))) found.push(number);
    }
  }
  return found;
}
