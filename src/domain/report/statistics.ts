/** The fewest cases to draw a conclusion from. Below it, one or two issues move a figure by several points. */
export const MIN_SAMPLE = 20;

export interface Share {
  count: number;
  of: number;
}

/** With nothing to measure, the figures are null. */
export interface Spread {
  count: number;
  median: number | null;
  p90: number | null;
}

/** Dollars per issue, over the `count` issues whose cost is known. */
export interface Cost extends Spread {
  mean: number | null;
  unknown: number;
}

export function shareOf<Item>(items: readonly Item[], matches: (item: Item) => boolean): Share {
  return { count: items.filter(matches).length, of: items.length };
}

/** The 90th percentile is by nearest rank, so it is a value that was seen. */
export function spreadOf(values: readonly number[]): Spread {
  const sorted = values.toSorted((one, other) => one - other);
  const count = sorted.length;
  const middle = sorted.slice(Math.floor((count - 1) / 2), Math.floor(count / 2) + 1);
  const p90 = sorted[Math.ceil((count * 9) / 10) - 1];
  return { count, median: meanOf(middle), p90: p90 === undefined ? null : rounded(p90) };
}

export function costOf(issues: readonly { costUsd?: number }[]): Cost {
  const known = issues.flatMap(({ costUsd }) => costUsd ?? []);
  return { ...spreadOf(known), mean: meanOf(known), unknown: issues.length - known.length };
}

export function sumOf(values: readonly number[]): number {
  return rounded(values.reduce((sum, value) => sum + value, 0));
}

export function meanOf(values: readonly number[]): number | null {
  return values.length === 0 ? null : rounded(sumOf(values) / values.length);
}

function rounded(value: number): number {
  return Number(value.toFixed(6));
}
