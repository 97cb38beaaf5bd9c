import type { ForgeBlocker } from "../domain/issue.ts";

/** Stands for all the blockers that the token may not read. To leave them out would merge work before its turn. */
export const HIDDEN_BLOCKER: ForgeBlocker = { number: 0, repo: "(hidden)", state: "open" };
