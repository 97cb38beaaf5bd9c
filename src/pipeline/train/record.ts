import type { Event } from "../../domain/journal/events.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import type { Train } from "../../domain/records.ts";
import { priorityOf } from "../../domain/rules/decide.ts";
import { digestOf } from "../digest.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { recordRefusals } from "../step/refusals.ts";

// A base's train is a stored record and a job of its own. Only that job writes the record, under the base's merge lease.

type Keeper = Pick<Pipeline, "repo" | "store">;

/** The scheduler knows a train as an issue with a number above all real ones, which puts it last in any queue. */
const FIRST_TRAIN_JOB = 2 ** 48;
export const TRAIN_PRIORITY = priorityOf([]);

export function trainJobOf(base: string): number {
  return FIRST_TRAIN_JOB + Number.parseInt(digestOf([base]).slice(0, 12), 16);
}

export function isTrainJob(number: number): boolean {
  return number >= FIRST_TRAIN_JOB;
}

export function wakeTrain({ wake }: Pick<Pipeline, "wake">, base: string): void {
  wake(trainJobOf(base), TRAIN_PRIORITY);
}

/** Nothing else merges into this base during `action`. */
export function withMergeLease<T>(
  { repo, store }: Keeper,
  { base, signal }: { base: string; signal: AbortSignal },
  action: () => Promise<T>,
): Promise<T> {
  return store.withLease(`merge:${repo}:${base}`, action, signal);
}

export async function readTrain({ repo, store }: Keeper, base: string): Promise<Train> {
  return (await store.records.trains.get(`${repo}:${base}`)) ?? { repo, base, batch: [], checks: [] };
}

export function writeTrain({ store }: Keeper, train: Train): Promise<void> {
  return store.records.trains.set(`${train.repo}:${train.base}`, train);
}

/** The repository's trains that have work left, even if nobody is in line. */
export async function unsettledTrains({ repo, store }: Keeper): Promise<Train[]> {
  const all = [...(await store.records.trains.all()).values()];
  return all.filter((train) => train.repo === repo && (train.checking ?? train.turn ?? train.landing ?? train.redTip));
}

/** Copies the checks that the issue has been part of into its journal, for its story and the report. */
export async function copyTrainChecks(keeper: Keeper, journal: Journal): Promise<void> {
  const { stay, change } = journal.state;
  if (!stay.ticket || !change.branches) return;
  const { checks } = await readTrain(keeper, change.branches.base);
  const newTo = ({ lastTrainCheck }: IssueState): Train["checks"] =>
    checks.filter(({ id, issues }) => id > lastTrainCheck && issues.includes(journal.number));
  // These go first, since a check that has been copied is not read again.
  const refused = newTo(journal.state).flatMap((check) => check.refused ?? []);
  await recordRefusals(journal, refused);
  await journal.update((state): Event[] =>
    newTo(state).map(({ key: _key, refused: _refused, ...check }) => ({ type: "train_checked", ...check })),
  );
}
