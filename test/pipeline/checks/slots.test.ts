import { setImmediate as settle } from "node:timers/promises";
import { expect, test } from "vitest";
import { CheckSlots } from "../../../src/pipeline/checks/slots.ts";

function createSlots(limits: Record<string, number>) {
  const slots = new CheckSlots((repo) => limits[repo ?? "all"] ?? limits.all);
  const running = new Map<string, () => void>();
  const ask = (name: string, { repo = "shop", alone = false, signal = new AbortController().signal } = {}) =>
    slots.run({ repo, alone }, signal, () => new Promise<void>((resolve) => running.set(name, resolve)));
  /** Ends these checks, and says which are running then. */
  const after = async (...names: string[]) => {
    await settle();
    for (const name of names) {
      running.get(name)?.();
      running.delete(name);
    }
    await settle();
    return [...running.keys()];
  };
  return { slots, ask, after };
}

test("checks start in order, within the limits of the process and of their repository", async () => {
  const limits = { all: 2, shop: 1 };
  const { slots, ask, after } = createSlots(limits);
  void [ask("a"), ask("b"), ask("c", { repo: "billing" }), ask("d", { repo: "billing" })];
  expect(await after()).toEqual(["a", "c"]);
  expect(await after("a")).toEqual(["c", "b"]);

  limits.all = 3;
  slots.startWaiting();
  expect(await after()).toEqual(["c", "b", "d"]);
});

test("a rerun waits until no other check runs, and none starts beside it or ahead of it", async () => {
  const { ask, after } = createSlots({ all: 4 });
  void [ask("a"), ask("rerun", { alone: true }), ask("b", { repo: "billing" }), ask("c")];
  expect(await after()).toEqual(["a"]);
  expect(await after("a")).toEqual(["rerun"]);
  expect(await after("rerun")).toEqual(["b", "c"]);
});

test("a check that is stopped while it waits never starts, and holds up no other", async () => {
  const { ask, after } = createSlots({ all: 4 });
  const stop = new AbortController();
  const [, stopped] = [ask("a"), ask("rerun", { alone: true, signal: stop.signal }), ask("b")];
  stop.abort(new Error("Paused."));

  await expect(stopped).rejects.toThrow("Paused.");
  expect(await after()).toEqual(["a", "b"]);
});
