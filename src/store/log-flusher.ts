import { closeSync, fdatasync, openSync, realpathSync } from "node:fs";
import { promisify } from "node:util";
import { explain } from "./sqlite-errors.ts";

const flush = promisify(fdatasync);

/**
 * Puts commits on disk by flushing SQLite's write-ahead log. SQLite would do that on the main thread, where every
 * issue waits for it. It holds no lock on this file, so closing a second descriptor takes none away.
 */
export class LogFlusher {
  readonly #file: string;
  readonly #underWay = new Set<Promise<unknown>>();
  #log: number | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  /** The transaction's result, once it is on disk. */
  after<T>(transaction: Promise<T>): Promise<T> {
    const flushed = transaction.then((result) => this.#flush().then(() => result));
    this.#underWay.add(flushed);
    return flushed.finally(() => this.#underWay.delete(flushed));
  }

  async close(): Promise<void> {
    while (this.#underWay.size > 0) await Promise.allSettled(this.#underWay);
    if (this.#log !== undefined) closeSync(this.#log);
    this.#log = undefined;
  }

  async #flush(): Promise<void> {
    try {
      // SQLite keeps the same log for as long as any connection is open.
      this.#log ??= openSync(`${realpathSync(this.#file)}-wal`, "r+");
      await flush(this.#log);
    } catch (error) {
      throw explain(error, this.#file);
    }
  }
}
