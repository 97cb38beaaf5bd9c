import type { Log } from "../../ports/log.ts";
import type { IssueRow } from "./issue-rows.ts";

/** Where a running pipeline is shown. Everything goes to standard error. */
export interface Display {
  log: Log;
  /** Prints text of our own as it stands. */
  print(text: string): void;
  update(issue: IssueRow, story: readonly string[]): void;
  /** Leaves the terminal to `use`. Whatever there is to show meanwhile is shown afterwards. */
  standAside<Result>(use: () => Promise<Result>): Promise<Result>;
  close(): void;
}
