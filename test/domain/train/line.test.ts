import { expect, test } from "vitest";
import { findAhead, lineOf } from "../../../src/domain/train/line.ts";

const reserved = { base: "main", conflicts: ["log"], paths: ["log", "code"], since: 10 };
const ahead = (claim: object) =>
  findAhead({ number: 2, base: "main", files: [], conflicts: [], ...claim }, [{ number: 1, reserved }])?.paths;

test("a change waits for a conflict in one of its files, also under the name that the base has given it", () => {
  expect(ahead({ files: ["log"] })).toEqual(["log"]);
  expect(ahead({ files: ["old"], conflicts: ["log"] })).toEqual(["log"]);
});

test("another file of the resolving change holds back only a change that has a conflict there", () => {
  expect(ahead({ files: ["code"] })).toBeUndefined();
  expect(ahead({ files: ["code"], conflicts: ["code"] })).toEqual(["code"]);
});

test("neither an older reservation nor a change for another base waits", () => {
  expect([ahead({ files: ["log"], since: 9 }), ahead({ files: ["log"], base: "old" })]).toEqual([undefined, undefined]);
});

test("the line is the batch under way, reverts, resolved conflicts, and then the queue's order", () => {
  const usual = { labels: [], approved: { base: "main", boarded: true }, reserved: null, reverting: false };
  const others = [{}, { labels: ["P0"] }, { reserved }, { reverting: true }, {}, { approved: null }];
  const all = others.map((own, index) => ({ ...usual, ...own, number: index + 1 }));
  expect(lineOf({ base: "main", batch: [5] }, all)).toEqual([5, 4, 3, 2, 1]);
});
