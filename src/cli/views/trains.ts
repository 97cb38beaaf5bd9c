import { partsOf, partText, type TrainStatus } from "../../domain/text/train-text.ts";
import { printableLine } from "../terminal.ts";
import { duration } from "./words.ts";

/** Such as "Merge train into main: Checking #3, #4 (12s). In line #5." */
export function trainLine(train: TrainStatus, several: boolean, now: number): string {
  return `Merge train into ${printableLine(`${several ? `${train.repo} ` : ""}${train.base}`)}: ${trainDoings(train, now)}`;
}

function trainDoings(train: TrainStatus, now: number): string {
  return partsOf(train)
    .map((part) => `${partText(part)}${part.since === undefined ? "" : ` (${duration(now - part.since)})`}.`)
    .join(" ");
}
