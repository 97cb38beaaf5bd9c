import type { Outcome } from "../../domain/rules/outcome.ts";

/** Ends a step early with this outcome, from however deep in it. Stages never catch it. */
export class Halt extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(`The step halted: ${outcome.kind}`);
    this.outcome = outcome;
  }
}
