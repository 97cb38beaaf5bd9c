import { fold } from "../../src/domain/journal/fold.ts";
import type { World } from "./world.ts";

/** The issue that this body is blocked by, if it is open. */
export function openBlocker({ forge }: World, body: string) {
  const number = Number(/^Blocked by #(\d+)/.exec(body)?.[1]);
  return forge.issue(number)?.state === "open" ? number : undefined;
}

/** A child also waits for its epic's blocker, unless that is one of the children or a person has waived it. */
export function inheritsOpenBlocker(world: World, issue: number) {
  const { store, forge } = world;
  const { parent, change } = fold(store.of(issue));
  if (!parent) return false;
  const blocker = openBlocker(world, forge.issue(parent.number)?.body ?? "");
  if (blocker === undefined) return false;
  const epic = fold(store.of(parent.number));
  const isChild = epic.epic?.children.some(({ number }) => number === blocker);
  return !isChild && [change, epic.change].every(({ clearedBlockers }) => clearedBlockers[`#${blocker}`] !== "waived");
}
