import { dollars, spendText } from "../rules/spending.ts";
import { plural } from "../text/format.ts";
import type { Spending } from "./report.ts";
import { type Cost, MIN_SAMPLE, type Share } from "./statistics.ts";

const NOTHING = "–";
const FEW = "*";
export const FEW_NOTE = `${FEW} marks a figure from fewer than ${MIN_SAMPLE} cases: too few to conclude anything.`;

/** Marks a figure that rests on too few cases. */
export function flagged(figure: string, cases: number): string {
  if (cases === 0) return NOTHING;
  return cases < MIN_SAMPLE ? `${figure}${FEW}` : figure;
}

export function isFlagged(text: string): boolean {
  return text.includes(FEW);
}

/** Rounding never turns "some" into 0% or "nearly all" into 100%. */
export function percent({ count, of }: Share): string {
  const share = Math.round((100 * count) / of);
  if (share === 0 && count > 0) return "<1%";
  return flagged(share === 100 && count < of ? ">99%" : `${share}%`, of);
}

export function shareText(share: Share): string {
  return share.of === 0 ? NOTHING : `${share.count} of ${share.of} (${percent(share)})`;
}

export function meanCost({ mean, count, unknown }: Cost): string {
  return count === 0 && unknown > 0 ? "unknown" : flagged(dollars(mean), count);
}

export function spendingText(spending: Spending): string {
  return spendText({ ...spending, unpriced_tokens: 0 });
}

export function costDetail({ median, p90, count, unknown }: Cost): string {
  if (count === 0)
    return unknown === 0 ? "Nothing has merged" : `No full cost is known for ${plural(unknown, "issue")}`;
  const spread = `Mean of ${count}; median ${dollars(median)}, 90th percentile ${dollars(p90)}`;
  return unknown === 0 ? spread : `${spread}; ${unknown} more unknown`;
}

/** In its two largest units, such as `4m 10s` or `2d 3h`. */
export function timeText(seconds: number): string {
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return seconds < 1 ? "<1s" : `${whole}s`;
  if (hours === 0) return `${minutes}m ${whole % 60}s`;
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}
