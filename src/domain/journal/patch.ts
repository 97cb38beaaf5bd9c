import type { IssueState } from "./state.ts";

export type Group = "understanding" | "planning" | "change" | "rounds" | "pass" | "stay" | "forge";

/** The fields that an event sets. Of a group it names only those that change, so it can never end one. */
export type Patch = Partial<Omit<IssueState, Group>> & { [Name in Group]?: Partial<IssueState[Name]> };

/** The key of a comment to post. The time keeps keys apart if the journal is ever lost and begun again. */
export function postKey(seq: number, at: number): string {
  return `${seq}-${Math.floor(at).toString(36)}`;
}

export function union(known: readonly string[], more: readonly string[]): string[] {
  return [...new Set([...known, ...more])];
}
