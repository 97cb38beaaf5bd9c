import { closeSync, fdatasync, openSync, realpathSync } from "node:fs";
import { promisify } from "node:util";
import { explain } from "./sqlite-errors.ts";

const flush = promisify(fdatasync);

/**
 * Makes commits durable by flushing SQLite's write-ahead log off the main thread, where SQLite's own flush would block
 * every issue. SQLite holds no lock on the log file, so closing our descriptor releases none.
 */
export class LogFlusher {
  readonly #file: string;
  readonly #pending = new Set<Promise<unknown>>();
  #log: number | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  /** The transaction's result, once it is on disk. */
  after<T>(transaction: Promise<T>): Promise<T> {
    const flushed = transaction.then((result) => this.#flush().then(() => result));
    this.#pending.add(flushed);
    return flushed.finally(() => this.#pending.delete(flushed));
  }

  async close(): Promise<void> {
    while (this.#pending.size > 0) await Promise.allSettled(this.#pending);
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
