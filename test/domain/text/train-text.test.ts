import { expect, test } from "vitest";
import { partsOf, partText, placeInTrain, type TrainStatus } from "../../../src/domain/text/train-text.ts";

const line = Array.from({ length: 22 }, (_, index) => index + 1);
const train: TrainStatus = { repo: "shop", base: "main", line, checking: null, turn: null };

test("a rider's place is its turn, its company in a check, or its number in line", () => {
  expect([1, 2, 11, 22].map((number) => placeInTrain({ ...train, turn: 1 }, number))).toEqual([
    ...["its turn to merge", "2nd in line", "11th in line", "22nd in line"],
  ]);
  expect(placeInTrain({ ...train, checking: { issues: line.slice(0, 8), since: 0 } }, 2, 3)).toBe(
    "being checked with #1, #3, #4 and 4 more",
  );
});

test("a check of the tip has no riders, so all are still in line", () => {
  expect(partsOf({ ...train, line: [4, 5], checking: { issues: [], since: 0 } }).map(partText)).toEqual([
    "Checking the tip that a part of a batch has left",
    "In line #4, #5",
  ]);
});
