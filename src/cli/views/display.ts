import type { TrainStatus } from "../../domain/text/train-text.ts";
import type { Log } from "../../ports/log.ts";
import type { IssueRow } from "./issue-rows.ts";

/** Where a running pipeline is shown. Everything goes to standard error. */
export interface Display {
  log: Log;
  /** Prints our own text, with no time stamp and no escaping. */
  print(text: string): void;
  /** `story` has a line for each thing that just happened to the issue. */
  update(issue: IssueRow, story: readonly string[]): void;
  /** Only a display with a board has this. `several` is whether there is more than one repository. */
  showTrains?(trains: readonly TrainStatus[], several: boolean): void;
  /** Hands the terminal to `use`. Output is buffered until it returns. */
  suspend<Result>(use: () => Promise<Result>): Promise<Result>;
  close(): void;
}

/** Makes a display's log, given how that display prints a line of it. */
export type LogFactory = (printLine: (text: string) => void) => Log;
