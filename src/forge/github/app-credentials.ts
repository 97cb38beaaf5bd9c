import { createPrivateKey } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createAppAuth } from "@octokit/auth-app";
import { z } from "zod";
import { LastingError, UsageError, UserError } from "../../domain/errors.ts";
import { MINUTE } from "../../http/retry.ts";
import { Memo } from "../memo.ts";
import type { RemoteOptions } from "../options.ts";
import type { Credentials } from "./credentials.ts";
import { bodyOf } from "./errors.ts";
import { time } from "./schemas.ts";
import type { Send } from "./transport.ts";

/** A token is replaced this long before it expires, so that a slow push still finishes on it. */
const MARGIN_MS = 10 * MINUTE;

const grantSchema = z.object({
  token: z.string(),
  expires_at: time,
  permissions: z.record(z.string(), z.string()).default({}),
});
type Grant = z.infer<typeof grantSchema>;

export async function appCredentials(options: RemoteOptions, send: Send, used: Set<string>): Promise<Credentials> {
  const { env, repo, clock } = options;
  const appId = env.HYDRAFLOW_APP_ID?.trim();
  if (!appId || !env.HYDRAFLOW_APP_KEY) {
    throw new UsageError("A GitHub App needs both HYDRAFLOW_APP_ID and HYDRAFLOW_APP_KEY. Set both, or neither.");
  }
  const privateKey = await readKey(env.HYDRAFLOW_APP_KEY);
  used.add(privateKey);
  const auth = createAppAuth({ appId, privateKey });
  async function asApp(): Promise<string> {
    try {
      return (await auth({ type: "app" })).token;
    } catch {
      // This only signs, and makes no request. The cause is left out, since it may quote the key.
      throw new LastingError("HYDRAFLOW_APP_KEY cannot sign for a GitHub App. Download a key from the App's settings.");
    }
  }

  let wasInstalled = false;
  async function mint(): Promise<Grant> {
    const found = await send({ method: "GET", path: `/repos/${repo}/installation` }, asApp);
    if (found.status === 404) {
      const message = `The GitHub App ${appId} is not installed on ${repo}. Install it from the App's settings.`;
      // Once it has worked, a 404 is more likely a brief fault of GitHub's.
      throw wasInstalled ? new UserError(message) : new UsageError(message);
    }
    const path = `/app/installations/${bodyOf(found, z.object({ id: z.number() })).id}/access_tokens`;
    const grant = bodyOf(await send({ method: "POST", path, body: {}, repeatable: true }, asApp), grantSchema);
    used.add(grant.token);
    wasInstalled = true;
    return grant;
  }

  let current: Grant | undefined;
  let minting: Promise<Grant> | undefined;
  async function grant(): Promise<Grant> {
    if (current && current.expires_at - MARGIN_MS > clock.now()) return current;
    minting ??= mint().finally(() => {
      minting = undefined;
    });
    current = await minting;
    return current;
  }

  const login = new Memo<string>(clock, Number.POSITIVE_INFINITY);
  return {
    source: `the GitHub App ${appId}`,
    token: async () => (await grant()).token,
    renewable: true,
    async renew(rejected: string): Promise<boolean> {
      if (current?.token === rejected) current = undefined;
      return true;
    },
    app: {
      permissions: async () => (await grant()).permissions,
      login: () =>
        login.get("", async () => {
          const { slug } = bodyOf(await send({ method: "GET", path: "/app" }, asApp), z.object({ slug: z.string() }));
          return `${slug}[bot]`;
        }),
    },
  };
}

async function readKey(value: string): Promise<string> {
  try {
    const key = value.includes("-----BEGIN") ? value.replaceAll("\\n", "\n") : await readFile(value, "utf8");
    createPrivateKey(key);
    return key.trim();
  } catch {
    // The cause is left out: it would quote the value, which may be a mangled key.
    throw new UsageError(
      "HYDRAFLOW_APP_KEY is neither a PEM private key nor the path of one. Download a key from the App's settings.",
    );
  }
}
