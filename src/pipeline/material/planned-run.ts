import type { Role } from "../../domain/answers.ts";
import type { IssueState } from "../../domain/journal/state.ts";

/** A run that is about to start. */
export interface PlannedRun {
  number: number;
  state: IssueState;
  role: Role;
  /** The tip of the issue's base. */
  base: string;
  /** The commit whose files the agent sees, where the stage names one. */
  commit?: string;
  /** Ends the downloads. */
  signal?: AbortSignal;
  /** Nobody has vouched for the issue, and a link in it may name a file of another repository that the token can read. */
  withholdFiles?: boolean;
}
