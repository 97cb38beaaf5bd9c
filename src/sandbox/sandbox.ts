/** Where an agent keeps its login. Paths are absolute, and need not exist. */
export interface Login {
  /** Files and folders that the agent must be able to write, as when it renews a token. */
  writable: readonly string[];
  /** Settings and hooks among them. By editing these, an agent could affect the user's own later sessions. */
  readOnly: readonly string[];
}

/** What one program may do. */
export interface Confinement {
  argv: readonly string[];
  env: Readonly<Record<string, string | undefined>>;
  /** The workspace. */
  directory: string;
  writable: boolean;
  /** A check has its own cache, so that files left by an agent cannot affect its result. */
  inCheck?: boolean;
  /** Absent for the repository's commands, which get no login. */
  login?: Login;
  /** Further files that we have written for it to read. */
  readable?: readonly string[];
}

export interface Confined {
  argv: readonly string[];
  env: Readonly<Record<string, string | undefined>>;
  /** Removes the run's scratch space. */
  release(): Promise<void>;
}

export interface Sandbox {
  readonly kind: "bubblewrap" | "seatbelt" | "none";
  confine(confinement: Confinement): Promise<Confined>;
}

export const NO_SANDBOX: Sandbox = {
  kind: "none",
  confine: async ({ argv, env }: Confinement): Promise<Confined> => ({ argv, env, release: async () => {} }),
};
