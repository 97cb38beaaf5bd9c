import { issueList } from "./format.ts";

// A merge train in words, for the terminal and the dashboard alike.

/** One base's merge train as it stands. The keys are public. */
export interface TrainStatus {
  repo: string;
  base: string;
  /** The issues in line, first to last. Those being checked are among them. */
  line: readonly number[];
  /** With no issues, it is the tip left by a batch that landed half way. */
  checking: { issues: readonly number[]; since: number } | null;
  /** The issue that may merge now. It is out of the line while it runs a check of its own. */
  turn: number | null;
}

const ORDINALS = new Intl.PluralRules("en", { type: "ordinal" });
const SUFFIXES: Readonly<Record<string, string>> = { one: "st", two: "nd", few: "rd" };
const NAMED = 8;

export function trainOf(
  trains: readonly TrainStatus[],
  { repo, number }: { repo: string; number: number },
): TrainStatus | undefined {
  return trains.find((train) => train.repo === repo && train.line.includes(number));
}

/** When the check that the issue is part of began, if one is running. */
export function checkedSince(train: TrainStatus | undefined, number: number): number | undefined {
  return train?.checking?.issues.includes(number) ? train.checking.since : undefined;
}

/** Such as "being checked with #4, #5" or "3rd in line". */
export function placeInTrain({ line, checking, turn }: TrainStatus, number: number, most = NAMED): string {
  if (checking?.issues.includes(number)) {
    const others = checking.issues.filter((other) => other !== number);
    return `being checked with ${issueList(others, most)}`;
  }
  if (turn === number) return "its turn to merge";
  const place = line.indexOf(number) + 1;
  return `${place}${SUFFIXES[ORDINALS.select(place)] ?? "th"} in line`;
}

export interface TrainPart {
  label: string;
  issues: readonly number[];
  /** Set for a check that is running. */
  since?: number;
}

/** What the train is doing, and who comes after that. */
export function partsOf({ line, checking, turn }: TrainStatus): TrainPart[] {
  const parts: TrainPart[] = [];
  if (checking) {
    const label = checking.issues.length > 0 ? "Checking" : "Checking the tip that a part of a batch has left";
    parts.push({ label, ...checking });
  } else if (turn !== null) parts.push({ label: "The turn of", issues: [turn] });
  const waiting = line.filter((number) => !parts[0]?.issues.includes(number));
  return waiting.length > 0 ? [...parts, { label: "In line", issues: waiting }] : parts;
}

export function partText({ label, issues }: TrainPart): string {
  return `${label} ${issueList(issues, NAMED)}`.trim();
}
