import { mutex } from "../../domain/async.ts";
import { messageOf } from "../../domain/errors.ts";
import { redact } from "../../domain/rules/secrets.ts";
import type { TranscriptLine } from "../../ports/agent.ts";
import type { Pipeline } from "../pipeline.ts";

/** Characters kept of what one run prints. Each line also counts for its row, so empty lines are not free. */
const MAX_CHARACTERS = 4_000_000;
const ROW_OVERHEAD = 200;
const FLUSH_MS = 200;

/** Stores one run's transcript in batches while it is being written. */
export class TranscriptWriter {
  readonly #pipeline: Pipeline;
  readonly #issue: number;
  readonly #run: number;
  readonly #mutex = mutex();
  #pending: TranscriptLine[] = [];
  #room = MAX_CHARACTERS;
  #cancelFlush: (() => void) | undefined;

  constructor(pipeline: Pipeline, issue: number, run: number) {
    this.#pipeline = pipeline;
    this.#issue = issue;
    this.#run = run;
  }

  write(line: TranscriptLine): void {
    if (this.#room < 0) return;
    this.#room -= line.text.length + ROW_OVERHEAD;
    const full: TranscriptLine = { kind: "note", text: "The transcript has reached its size limit, and ends here." };
    this.#pending.push(this.#room < 0 ? full : { ...line, text: redact(line.text, this.#pipeline.secrets()) });
    this.#cancelFlush ??= this.#pipeline.clock.after(FLUSH_MS, () => void this.#flush());
  }

  close(): Promise<void> {
    this.#cancelFlush?.();
    return this.#flush();
  }

  #flush(): Promise<void> {
    const { store, repo, log } = this.#pipeline;
    const lines = this.#pending;
    this.#pending = [];
    this.#cancelFlush = undefined;
    return this.#mutex(async () => {
      if (lines.length > 0) await store.transcripts.append({ repo, number: this.#issue }, this.#run, lines);
    }).catch((error: unknown) => log.warn(`Part of a transcript of #${this.#issue} was lost: ${messageOf(error)}`));
  }
}
