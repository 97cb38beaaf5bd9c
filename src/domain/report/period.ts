import { UsageError } from "../errors.ts";
import { DAY_MS, dayOf } from "../rules/spending.ts";

export const DEFAULT_DAYS = 30;
const MOST_DAYS = 365;

/** Whole UTC days, like the daily budget's, ending with today. */
export interface Period {
  since: number;
  /** As `2026-01-31`, oldest first. */
  dates: readonly string[];
}

export function periodOf(days: number, now: number): Period {
  const since = dayOf(now).end - days * DAY_MS;
  return { since, dates: Array.from({ length: days }, (_, day) => dateOf(since + day * DAY_MS)) };
}

export function dateOf(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}

export function parseDays(text: string | undefined): number {
  if (text === undefined) return DEFAULT_DAYS;
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_DAYS) return Number(text);
  throw new UsageError(`The number of days must be a whole number from 1 to ${MOST_DAYS}.`);
}
