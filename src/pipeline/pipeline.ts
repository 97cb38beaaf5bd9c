import type { Role } from "../domain/answers.ts";
import type { ForgeUnavailable } from "../domain/errors.ts";
import type { IssueHeader } from "../domain/issue.ts";
import type { Entry } from "../domain/journal/events.ts";
import type { IssueState } from "../domain/journal/state.ts";
import type { Settings } from "../domain/settings.ts";
import type { Agent } from "../ports/agent.ts";
import type { Clock } from "../ports/clock.ts";
import type { Forge } from "../ports/forge.ts";
import type { Log } from "../ports/log.ts";
import type { Store } from "../ports/store.ts";
import type { Repository } from "../ports/workspace.ts";
import type { CheckSlots } from "./checks/slots.ts";

/** Everything that the pipeline of one repository works with. */
export interface Pipeline {
  repo: string;
  /** Names this installation in the marker of its comments. */
  installation: string;
  /** In a fleet, names this machine's state folder. */
  machine?: string;
  /** Its limits change when the file does, so read each where it is used. */
  settings: Settings;
  /** Protected as `hydraflow.yaml` is, where the settings come from another file. */
  settingsFile?: string;
  /** Over all repositories. A lower `max_daily_cost_usd` in this one's settings holds for its own spending too. */
  dailyBudgetUsd(): number;
  /** When this process started. */
  startedAt: number;
  forge: Forge;
  repository: Repository;
  store: Store;
  clock: Clock;
  log: Log;
  /** Shared by all the repositories of the process. */
  checkSlots: CheckSlots;
  /** Whether the planner and the reviewer may run code: in a working sandbox, or where the user has turned it off. */
  mayRunCode: boolean;
  /** `labels` are those of the issue that count for `by_label`. */
  agentFor(role: Role, labels: readonly string[]): Promise<Agent>;
  fallbackFor(role: Role, labels: readonly string[]): Promise<Agent | undefined>;
  /** False while this process's settings differ from its fleet's. */
  followsPolicy(): Promise<boolean>;
  /** Every spelling of the secrets that must not be stored, posted or pushed. */
  secrets(): readonly string[];
  /** Sends a message to `notify_url`, where that is set. */
  notify?(text: string): Promise<void>;
  /** The open issues, as last seen. */
  backlog(): Promise<readonly IssueHeader[]>;
  wake(issue: number, priority?: number): void;
  onRead(issue: IssueHeader): void;
  /** Whether another installation's issue may be taken. Never a second time, or two could take it from each other for ever. */
  mayTakeOver(issue: number): boolean;
  onOwned(issue: number): void;
  /** Called when the forge would serve no other issue either. */
  onUnavailable(error: ForgeUnavailable): void;
  /** Called when not even a problem can be stored, as on a full disk. It must not throw. */
  onStoreFailure(error: unknown): Promise<void>;
  /** The least time between two reads of the forge for one issue. */
  pollMs: number;
  /** Called after every append to a journal, with the state after it. */
  onAppend(issue: number, entries: readonly Entry[], state: IssueState): void;
}
