import type { Environment } from "../../../process/environment.ts";
import { readIfPossible } from "../../../process/paths.ts";

/** A cloud through which Claude Code can reach its model. */
export interface Cloud {
  name: string;
  /** The variable that chooses it. */
  switch: string;
  /** The variable that replaces its address. */
  baseUrl: string;
  /** Variables that hold a key to send as it is. With one, no other credential is used. */
  keys: readonly string[];
  /** What it reads besides `ANTHROPIC_*` and `CLAUDE_*`. */
  variables: RegExp;
  /** What a GitHub Actions job needs among its secrets. */
  inWorkflow: readonly string[];
  /** The variable that turns signing in off, for a gateway that holds the credentials. */
  skipSignIn: string;
  endpoint(env: Environment): Endpoint;
  credentials(env: Environment): Credentials;
}

export interface Endpoint {
  /** Unset where the settings do not give one. */
  url?: string;
  /** Its other hosts, as for a model in a second region. */
  hosts?: readonly string[];
  /** Settings that are not there. */
  gaps: readonly Gap[];
}

export interface Credentials {
  /** Absolute paths, which need not exist. */
  readable?: readonly string[];
  /** Folders in which tokens are renewed. */
  writable?: readonly string[];
  /** Where they are exchanged for tokens. */
  hosts?: readonly string[];
  /** The secret values in those files. */
  secrets?: readonly string[];
  gap?: Gap;
}

export interface Gap {
  lacks: string;
  fix: string;
  /** Claude Code runs without it, though perhaps not as the user wants. */
  hasDefault?: boolean;
}

/** A region or resource becomes part of a host's name, so it must be one label. */
export function asLabel(value: string | undefined): string | undefined {
  return value !== undefined && /^[a-z\d][a-z\d-]*$/i.test(value) ? value : undefined;
}

export function isOn(value: string | undefined): boolean {
  return /^(1|true|yes|on)$/i.test(value?.trim() ?? "");
}

/** Empty if the file cannot be read, which Claude Code then reports itself. */
export function textOf(file: string | undefined): string {
  return (file && readIfPossible(file)) ?? "";
}

export function jsonOf(file: string): unknown {
  try {
    return JSON.parse(textOf(file).trim());
  } catch {
    return undefined;
  }
}
