import { LastingError } from "../domain/errors.ts";
import type { Environment } from "../process/environment.ts";

export interface Invocation {
  argv: readonly string[];
  env: Environment;
}

/** How an agent reaches its model, for when `network.allow` is set. */
export interface Provider {
  /** Further entries, for this agent alone. */
  hosts: readonly string[];
  /** Variables with keys that this provider does not take. They are made empty. */
  unusedKeys?: readonly string[];
  /** Set where the agent pays by a key in its environment. */
  relay?: {
    /** The root of the provider's API. */
    url: string;
    /** The variables that hold keys. The agent gets a placeholder in each. */
    variables: readonly string[];
    /** Makes the agent use another root. */
    redirect(invocation: Invocation, url: string): Invocation;
  };
}

/** A `redirect` for an agent that reads its API's root from a variable. */
export function redirectBy(variable: string): (invocation: Invocation, url: string) => Invocation {
  return ({ argv, env }, url) => ({ argv, env: { ...env, [variable]: url } });
}

export function isApiUrl(url: string): boolean {
  return /^\s*https?:\/\/[^*]+$/i.test(url) && URL.canParse(url);
}

/** The root of an API, as the user gave it in `source`. An error does not quote it, since it may hold a password. */
export function checkedUrl(url: string, source: string): string {
  if (isApiUrl(url)) return url;
  throw new LastingError(`${source} is not a URL. Set it to an address that starts with https:// or http://.`);
}
