import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { UsageError } from "../../domain/errors.ts";
import { TOKEN_VARIABLES } from "../../domain/forges.ts";
import { SECOND } from "../../http/retry.ts";
import type { RemoteOptions } from "../options.ts";
import { apiUrlOf } from "./transport.ts";

export interface Credentials {
  /** Where they came from, for `doctor`. */
  source: string;
  token(): Promise<string>;
  /** Forgets a token that GitHub rejected. Returns whether a new one can be made. */
  renew(rejected: string): boolean;
  app?: {
    login(): Promise<string>;
    /** What the installation was granted, such as `issues: write`. */
    permissions(): Promise<Readonly<Record<string, string>>>;
  };
}

export async function tokenCredentials(options: RemoteOptions, used: Set<string>): Promise<Credentials> {
  const variable = TOKEN_VARIABLES.github.find((name) => options.env[name]?.trim());
  const source = variable ?? "gh auth token";
  const token = (variable ? (options.env[variable] ?? "") : await ghToken(options)).trim();
  used.add(token);
  if (!/^[!-~]+$/.test(token)) {
    throw new UsageError(`The token from ${source} has spaces or other characters that no token has. Copy it again.`);
  }
  return { source, token: async () => token, renew: () => false };
}

async function ghToken(options: RemoteOptions): Promise<string> {
  const { host, pathname } = new URL(apiUrlOf(options));
  const site = pathname === "/" ? host.replace(/^api\./, "") : host;
  const asking = promisify(execFile)("gh", ["auth", "token", "--hostname", site], {
    env: options.env,
    timeout: 15 * SECOND,
  });
  asking.child.stdin?.end();
  const { stdout } = await asking.catch(() => ({ stdout: "" }));
  if (stdout.trim() !== "") return stdout;
  throw new UsageError(
    `No credentials for ${site}. Set HYDRAFLOW_TOKEN, or run \`gh auth login --hostname ${site}\`, ` +
      "or set HYDRAFLOW_APP_ID and HYDRAFLOW_APP_KEY.",
  );
}
