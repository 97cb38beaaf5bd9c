import type { Forward } from "../network/gateway.ts";
import type { Invocation, Provider } from "../network/provider.ts";

/** Where an agent keeps its login. Paths are absolute, and need not exist. */
export interface Login {
  /** Files and folders that the agent must be able to write, as when it renews a token. */
  writable: readonly string[];
  /** Settings and hooks among them. By editing these, an agent could affect the user's own later sessions. */
  readOnly: readonly string[];
}

/** A program to start, and what it may reach on the network. */
export interface Launch extends Invocation {
  directory: string;
  /** Absent for all but agents. */
  provider?: Provider;
  /** Takes the entry that `network.allow` lacked, for each connection that is refused. */
  onRefused?(entry: string): void;
  /** Set by `withNetworkList`. The program then has no network but loopback, with these ports forwarded into it. */
  loopbackOnly?: readonly Forward[];
}

/** What one program may do. Its `directory` is the workspace. */
export interface Confinement extends Launch {
  writable: boolean;
  /** A check has its own cache, so that files left by an agent cannot affect its result. */
  inCheck?: boolean;
  /** Absent for the repository's commands, which get no login. */
  login?: Login;
  /** Further files that we have written for it to read. */
  readable?: readonly string[];
}

export interface Confined extends Invocation {
  /** Removes the run's scratch space. */
  release(): Promise<void>;
}

export interface Sandbox {
  readonly kind: "bubblewrap" | "seatbelt" | "none";
  confine(confinement: Confinement): Promise<Confined>;
  /** For an MCP server, which is the user's own program and keeps their rights to files. */
  confineNetwork(launch: Launch): Promise<Confined>;
}

export async function unconfined({ argv, env }: Launch): Promise<Confined> {
  return { argv, env, release: async () => {} };
}

export const NO_SANDBOX: Sandbox = { kind: "none", confine: unconfined, confineNetwork: unconfined };
