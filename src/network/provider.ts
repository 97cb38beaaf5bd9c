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

/** What is wrong with the root of an API that the user gave in `source`. It is not quoted, since it may hold a password. */
export function urlProblem(url: string, source: string): { detail: string; fix: string } | undefined {
  if (/^\s*https?:\/\/[^*]+$/i.test(url) && URL.canParse(url)) return undefined;
  return { detail: `${source} is not a URL.`, fix: `Set ${source} to a URL that starts with https:// or http://.` };
}

export function checkedUrl(url: string, source: string): string {
  const problem = urlProblem(url, source);
  if (problem) throw new LastingError(problem.fix);
  return url;
}
