import { onTestFinished } from "vitest";
import { createForge } from "../../../src/forge/github/index.ts";
import { startGitHub } from "../../support/github/index.ts";

type GitHub = Awaited<ReturnType<typeof startGitHub>>;
type Environment = Record<string, string>;

/** A forge whose waits end at once and move its clock on, so that a test sees how long each would have been. */
export function connect(github: GitHub, env: Environment = { HYDRAFLOW_TOKEN: github.token }) {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const time = { skipped: 0, waits: [] as number[], frozen: false };
  const warnings: string[] = [];
  const clock = {
    now: () => Date.now() + time.skipped,
    after(ms: number, action: () => void) {
      time.waits.push(ms);
      if (time.frozen) return () => undefined;
      time.skipped += ms;
      const timer = setImmediate(action);
      return () => clearImmediate(timer);
    },
  };
  const note = (message: string) => void warnings.push(message);
  const forge = createForge({
    ...{ repo: github.settings.repo, apiUrl: github.settings.api_url, labelPrefix: "hydraflow" },
    ...{ env, clock, log: { info: note, warn: note, error: note }, signal: stopping.signal },
  });
  if (!forge.server) throw new Error("The GitHub forge has no server");
  return { forge, server: forge.server, time, warnings, stopping };
}

export async function gitHubFixture(envOf?: (github: GitHub) => Environment) {
  const github = await startGitHub();
  return {
    ...connect(github, envOf?.(github)),
    ...{ github, base: "main", push: github.maintainer.push, inspect: github.inspect },
    /** The requests that an action costs against the quota. */
    async cost(action: () => Promise<unknown>) {
      const before = github.requests.length;
      await action();
      return github.requests.slice(before).flatMap(({ counted, route }) => (counted ? [route] : []));
    },
  };
}

export const asAdmin = (github: GitHub) => ({ HYDRAFLOW_TOKEN: github.tokenOf("maintainer") });
export const asApp = ({ app }: GitHub) => ({ HYDRAFLOW_APP_ID: String(app.id), HYDRAFLOW_APP_KEY: app.privateKey() });
