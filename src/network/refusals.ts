import { FIRST_OPEN_PORT, MAX_REFUSALS } from "../domain/network.ts";
import { listeningPorts, localServices } from "./local-services.ts";

const FAILED_TO_CONNECT = /refused|failed to connect|(could.?n.t|can.?n?.t|unable to) connect/i;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1)\D{1,12}(\d{4,5})\b/g;

/** The local ports that a line of output says could not be reached. */
export function portsRefusedIn(line: string): number[] {
  return FAILED_TO_CONNECT.test(line) ? [...line.matchAll(LOCAL_PORT)].map(([, port]) => Number(port)) : [];
}

/** What one run was refused, as the entries of `network.allow` that it lacked. */
export class Refusals {
  readonly #entries = new Set<string>();
  readonly #allow: readonly string[] | undefined;
  readonly #onNew: ((entry: string) => void) | undefined;

  constructor(allow: readonly string[] | undefined, onNew?: (entry: string) => void) {
    this.#allow = allow;
    this.#onNew = onNew;
  }

  get entries(): string[] {
    return [...this.#entries];
  }

  add(entry: string): void {
    if (this.#entries.has(entry) || this.#entries.size >= MAX_REFUSALS) return;
    this.#entries.add(entry);
    this.#onNew?.(entry);
  }

  /**
   * A connection to the sandbox's own loopback never reaches the proxy. So a local service that is not listed shows
   * only in the program's output: as a failure to connect to a port on which this machine does listen.
   */
  readOutput(output: string): void {
    this.addLocalPorts(output.split("\n").flatMap(portsRefusedIn));
  }

  /** Adds those of the ports on which this machine listens, and that the list lacks. */
  addLocalPorts(tried: readonly number[]): void {
    if (!this.#allow || tried.length === 0) return;
    const listed = localServices(this.#allow).map(({ port }) => port);
    for (const port of listeningPorts()) {
      if (tried.includes(port) && !listed.includes(port) && port >= FIRST_OPEN_PORT) this.add(`127.0.0.1:${port}`);
    }
  }
}
