import { z } from "zod";
import type { ForgeSettings } from "../../domain/settings.ts";
import type { Environment } from "../../http/proxy.ts";
import { type Reply, send } from "../../http/send.ts";

const PROBE_TIMEOUT_MS = 3000;
const GITHUB_HOSTS: readonly string[] = ["github.com", "www.github.com", "ssh.github.com"];

/** A Gitea that shows nothing to visitors refuses even to give its version, in words of its own. */
const giteaAnswer = z.union([
  z.strictObject({ version: z.string() }),
  z.object({ message: z.string().startsWith("Only signed in user") }),
]);
const enterpriseAnswer = z.object({ installed_version: z.string() });

interface Origin {
  host: string;
  /** The root of the host's web pages, with no credentials. */
  site: string;
  repo: string;
}

/** Undefined for a folder, and for an address that names no `owner/name`. */
export function parseOrigin(address: string): Origin | undefined {
  const scpLike = address.includes("://") ? null : /^(?:[^/]*@)?(\[[^\]]+\]|[^/:]+):\/?(.+)$/.exec(address);
  const full = scpLike ? `ssh://${scpLike[1]}/${scpLike[2]}` : address;
  if (!/^(https?|ssh|git|git\+ssh):\/\//i.test(full) || !URL.canParse(full)) return undefined;

  const url = new URL(full);
  const path = url.pathname.split("/").filter((segment) => segment !== "");
  const repo = path
    .slice(-2)
    .join("/")
    .replace(/\.git$/, "");
  if (!/^[\w.-]+\/[\w.-]+$/.test(repo)) return undefined;
  const host = url.hostname.toLowerCase();
  // An SSH port and path say nothing of where the web server is.
  const site = url.protocol.startsWith("http") ? [url.origin, ...path.slice(0, -2)].join("/") : `https://${host}`;
  return { host, site, repo };
}

/** Asks no host but the origin's own, and sends it no credentials. */
export async function detectForge(origin: Origin | undefined, env: Environment): Promise<ForgeSettings> {
  if (!origin) return { kind: "local" };
  const { host, site, repo } = origin;
  if (GITHUB_HOSTS.includes(host)) return { kind: "github", repo };

  const probe = (path: string): Promise<Reply | undefined> =>
    send({ env }, { method: "GET", url: site + path, name: path, timeoutMs: PROBE_TIMEOUT_MS }).then(
      (reply) => (reply.headers.has("location") ? undefined : reply),
      () => undefined,
    );
  const [v1, v3] = await Promise.all([probe("/api/v1/version"), probe("/api/v3/meta")]);
  if (giteaAnswer.safeParse(v1?.data).success) return { kind: "gitea", repo, api_url: `${site}/api/v1` };
  if (v3?.headers.has("x-github-enterprise-version") || enterpriseAnswer.safeParse(v3?.data).success) {
    return { kind: "github", repo, api_url: `${site}/api/v3` };
  }
  return { kind: "local" };
}
