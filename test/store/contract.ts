import { describe, expect, it } from "vitest";
import { ClaimLost } from "../../src/domain/errors.ts";
import type { Entry } from "../../src/domain/journal/events.ts";
import type { Summary } from "../../src/domain/journal/summary.ts";
import type { Store } from "../../src/ports/store.ts";

const AWKWARD = "\uFEFFa\0b\r\n'; drop table entries; -- $(id) 🐙 \ud800";
const issue = { repo: "shop", number: 1 };

export function summaryOf(fields: Partial<Summary> = {}): Summary {
  return {
    title: "Title",
    state: "open",
    stage: "plan",
    labels: [],
    waiting: null,
    problem: null,
    activity: null,
    costUsd: null,
    runs: 0,
    holdsPullRequest: false,
    adopted: false,
    reverting: false,
    approved: null,
    reserved: null,
    landed: null,
    startedAt: 1,
    updatedAt: 1,
    finishedAt: null,
    children: [],
    parent: null,
    pullRequest: null,
    restsAt: null,
    unpricedTokens: 0,
    unpricedRuns: 0,
    vouched: true,
    ...fields,
  };
}

export function notice(seq: number, text = "text"): Entry {
  return { seq, at: 1_800_000_000_000 + seq, event: { type: "notice", text } };
}

function paid(seq: number, at: number, costUsd?: number): Entry {
  return { seq, at, event: { type: "run_finished", run: seq, result: { kind: "stopped" }, usage: { costUsd } } };
}

/** What every store must do. `create` gives an empty one, and cleans up after the test. */
export function storeContract(name: string, create: () => Promise<Store>) {
  describe(`${name} store`, () => {
    it("returns entries and summaries as they were written, whatever their text", async () => {
      const { journals } = await create();
      const entries = Array.from({ length: 450 }, (_, index) => notice(index + 1, AWKWARD));
      await journals.append(await journals.claim(issue), entries, summaryOf({ title: AWKWARD }));
      expect(await journals.read(issue)).toEqual(entries);
      expect(await journals.summary(issue)).toEqual({ ...issue, ...summaryOf({ title: AWKWARD }) });
      expect(await journals.read({ ...issue, repo: "other" })).toEqual([]);
      expect(await journals.summary({ ...issue, number: 2 })).toBeUndefined();
    });

    it("counts a preview's runs as spending, apart from the issue's journal", async () => {
      const { journals, previewRuns } = await create();
      const always = { start: 0, end: 1e15 };
      await journals.append(await journals.claim(issue), [paid(1, 5, 1)], summaryOf());
      const [answered, turnedAway] = await Promise.all([10, 11, 12].map((at) => previewRuns.book(issue, at)));
      await answered.settle({ result: { kind: "stopped" }, usage: { costUsd: 0.25 } }, 20);
      await turnedAway.settle({ result: { kind: "unavailable", reason: "Down." }, usage: {} }, 21);

      // The third never ended, as after a kill.
      expect(await previewRuns.list(always, "shop")).toEqual([{ at: 12 }, { at: 20, costUsd: 0.25 }]);
      expect(await previewRuns.list({ start: 13, end: 20 }, "shop")).toEqual([]);
      expect(await previewRuns.list(always, "other")).toEqual([]);
      expect(await journals.spent(always, "shop")).toBe(1.25);
      expect(await journals.countUnpricedRuns(always)).toBe(1);
    });

    it("refuses an append from an older claim", async () => {
      const { journals } = await create();
      const older = await journals.claim(issue);
      const newer = await journals.claim(issue);
      await expect(journals.append(older, [notice(1, "older")], summaryOf())).rejects.toThrow(ClaimLost);
      await journals.append(newer, [notice(1, "newer")], summaryOf());
      expect(await journals.read(issue)).toEqual([notice(1, "newer")]);
    });

    it("keeps nothing of an append that fails", async () => {
      const { journals } = await create();
      const claim = await journals.claim(issue);
      await journals.append(claim, [notice(300)], summaryOf());
      const clashing = Array.from({ length: 300 }, (_, index) => paid(index + 1, 5, 1));
      await expect(journals.append(claim, clashing, summaryOf({ runs: 9 }))).rejects.toThrow();
      expect(await journals.read(issue)).toEqual([notice(300)]);
      expect(await journals.summary(issue)).toMatchObject({ runs: 0 });
      expect(await journals.spent({ start: 0, end: 1e15 })).toBe(0);
    });

    it("lists, counts and finds issues by their latest summary", async () => {
      const { journals } = await create();
      const waiting = { for: "budget", detail: "" } as const;
      const put = async (number: number, fields: Partial<Summary>, repo = "shop") =>
        journals.append(await journals.claim({ repo, number }), [], summaryOf(fields));
      await put(4, { waiting });
      await put(3, { waiting, holdsPullRequest: true });
      await put(2, { holdsPullRequest: true });
      await put(2, { finishedAt: 20 });
      await put(1, { waiting, finishedAt: 19 });
      await put(1, { waiting, holdsPullRequest: true }, "other");
      expect((await journals.summaries("shop")).map((row) => row.number)).toEqual([3, 4]);
      expect((await journals.summaries("shop", 20)).map((row) => row.number)).toEqual([2, 3, 4]);
      expect([await journals.count("shop"), await journals.countPullRequests("shop")]).toEqual([4, 1]);
      expect(await journals.waitingFor("shop", "budget", 1)).toEqual([3]);
      expect(await journals.waitingFor("shop", "retry", 9)).toEqual([]);
    });

    it("sums reported costs over all repositories within a period, and counts the runs that reported none", async () => {
      const { journals } = await create();
      await journals.append(await journals.claim(issue), [paid(1, 9, 5), paid(2, 10, 0.1), paid(3, 11)], summaryOf());
      await journals.append(await journals.claim({ repo: "other", number: 1 }), [paid(1, 12, 0.2)], summaryOf());
      expect(await journals.spent({ start: 10, end: 13 })).toBe(0.3);
      expect(await journals.spent({ start: 10, end: 12 })).toBe(0.1);
      expect(await journals.countUnpricedRuns({ start: 10, end: 13 })).toBe(1);
      expect(await journals.countUnpricedRuns({ start: 12, end: 13 })).toBe(0);
    });

    it("groups the issues that a problem holds up, and names the first that needs a person", async () => {
      const { journals } = await create();
      const put = async (number: number, scope?: string, needsPerson = false) => {
        const problem = scope === undefined ? null : { for: "error" as const, scope, needsPerson, detail: AWKWARD };
        await journals.append(await journals.claim({ repo: "shop", number }), [], summaryOf({ problem }));
      };
      for (const number of [1, 2, 3, 4]) await put(number, "a", number > 2);
      await put(5, "b");
      await put(1);
      expect(await journals.heldUp()).toEqual([
        { repo: "shop", scope: "a", count: 3, first: 3, needsPerson: true },
        { repo: "shop", scope: "b", count: 1, first: 5, needsPerson: false },
      ]);
    });

    it("keeps each kind of record apart, until it is replaced or deleted", async () => {
      const { policies, notices } = (await create()).records;
      for (const key of ["shop", "blog"]) await policies.set(key, { merge: "auto" });
      await policies.set("shop", { merge: AWKWARD });
      await notices.delete("shop");
      await policies.delete("blog");
      expect([await policies.all(), await notices.get("shop")]).toEqual([
        new Map([["shop", { merge: AWKWARD }]]),
        undefined,
      ]);
    });

    it("pages through an issue's transcript in order", async () => {
      const { transcripts } = await create();
      await transcripts.append(issue, 1, [{ kind: "prompt", text: AWKWARD }]);
      await transcripts.append({ ...issue, number: 2 }, 1, [{ kind: "note", text: "elsewhere" }]);
      await transcripts.append(issue, 2, []);
      await transcripts.append(issue, 2, [{ kind: "text", text: "second" }]);
      const page = await transcripts.read(issue, 0, 1);
      expect(page).toMatchObject([{ run: 1, kind: "prompt", text: AWKWARD }]);
      expect(await transcripts.read(issue, page[0].id, 9)).toMatchObject([{ run: 2, text: "second" }]);
    });

    it("keeps one pause per scope until it is cleared", async () => {
      const { pauses } = await create();
      await pauses.set({ scope: "all", reason: "first", until: 5, strikes: 1 });
      await pauses.set({ scope: "all", reason: AWKWARD, strikes: 2 });
      expect(await pauses.list()).toStrictEqual([{ scope: "all", reason: AWKWARD, strikes: 2 }]);
      await pauses.clear("all");
      expect(await pauses.list()).toEqual([]);
    });

    it("remembers only the first value, also in a race", async () => {
      const store = await create();
      expect(await store.getFact("base")).toBeUndefined();
      const [one, other] = await Promise.all([store.getOrSetFact("base", "trunk"), store.getOrSetFact("base", "main")]);
      expect([other, await store.getFact("base"), await store.getOrSetFact("base", "late")]).toEqual([one, one, one]);
    });

    it("hands a lease on in turn, also after a failure, and holds up no other lease", async () => {
      const store = await create();
      const order: string[] = [];
      const results = await Promise.allSettled([
        store.withLease("merge", async () => {
          await store.withLease("fetch", () => store.getFact("anything"));
          order.push("first");
          throw new Error("failed");
        }),
        store.withLease("merge", async () => order.push("second")),
        store.withLease("merge", async () => order.push("third")),
      ]);
      expect(order).toEqual(["first", "second", "third"]);
      expect(results.map((result) => result.status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
    });
  });
}
