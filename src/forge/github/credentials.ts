import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { UsageError } from "../../domain/errors.ts";
import { TOKEN_VARIABLES } from "../../domain/forges.ts";
import { SECOND } from "../../http/retry.ts";
import type { RemoteOptions } from "../options.ts";
import { siteOf } from "./transport.ts";

export interface Credentials {
  /** Where they came from, for `doctor`. */
  source: string;
  token(): Promise<string>;
  /** Replaces a token that GitHub rejected. Returns whether there is another to try. */
  renew(rejected: string): Promise<boolean>;
  /** Whether `renew` ever finds another. */
  renewable: boolean;
  app?: {
    login(): Promise<string>;
    /** What the installation was granted, such as `issues: write`. */
    permissions(): Promise<Readonly<Record<string, string>>>;
  };
}

/** The `source` of the GitHub CLI's login. */
export const GH_LOGIN = "gh auth token";

export async function tokenCredentials(options: RemoteOptions, used: Set<string>): Promise<Credentials> {
  const variable = TOKEN_VARIABLES.github.find((name) => options.env[name]?.trim());
  const source = variable ?? GH_LOGIN;
  async function read(): Promise<string> {
    const token = (variable ? (options.env[variable] ?? "") : await ghToken(options)).trim();
    used.add(token);
    if (/^[!-~]+$/.test(token)) return token;
    throw new UsageError(`The token from ${source} has spaces or other characters that no token has. Copy it again.`);
  }

  let current = await read();
  return {
    source,
    token: async () => current,
    renewable: variable === undefined,
    // `gh auth login` and `gh auth refresh` replace the token while we run.
    async renew(rejected: string): Promise<boolean> {
      if (current === rejected) current = await read();
      return current !== rejected;
    },
  };
}

async function ghToken(options: RemoteOptions): Promise<string> {
  const site = siteOf(options).host;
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
