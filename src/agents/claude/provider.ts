import { addressOfUrl, formatAddress } from "../../domain/network.ts";
import { type Invocation, type Provider, redirectBy } from "../../network/provider.ts";
import { type Account, API_KEYS } from "./account.ts";
import type { Cloud } from "./clouds/cloud.ts";

const API = "https://api.anthropic.com";
/** Where a subscription's login is renewed. */
const LOGIN_HOSTS = ["platform.claude.com", "console.anthropic.com", "claude.ai"];

/** How Claude Code reaches its model. The account's address must be sound: see `badAddress`. */
export function claudeProvider(account: Account): Provider {
  const { env, cloud, settings } = account;
  if (cloud) return cloudProvider(cloud, account);
  const url = env.ANTHROPIC_BASE_URL?.trim() || API;
  if (API_KEYS.some((name) => env[name]?.trim())) {
    // A helper's key is not known to us, so the relay would refuse it.
    if (settings.apiKeyHelper) return { hosts: [entryOf(url)] };
    return { hosts: [], relay: { url, variables: API_KEYS, redirect: redirectBy("ANTHROPIC_BASE_URL") } };
  }
  const renewsLogin = !settings.apiKeyHelper && !env.CLAUDE_CODE_OAUTH_TOKEN;
  return { hosts: [entryOf(url), ...(renewsLogin ? LOGIN_HOSTS : [])] };
}

function cloudProvider(cloud: Cloud, { env, credentials }: Account): Provider {
  const override = env[cloud.baseUrl]?.trim();
  const { url, hosts = [] } = override ? { url: override } : cloud.endpoint(env);
  if (url === undefined) return { hosts: [] };
  if (!cloud.keys.some((name) => env[name])) {
    const others = [...hosts, ...(credentials.hosts ?? [])].map((host) => `${host}:443`);
    return { hosts: [...new Set([entryOf(url), ...others])] };
  }
  // Foundry refuses a resource beside an address.
  const redirect = ({ argv, env: { ANTHROPIC_FOUNDRY_RESOURCE: _, ...rest } }: Invocation, root: string): Invocation =>
    redirectBy(cloud.baseUrl)({ argv, env: rest }, root);
  return { hosts: [], relay: { url, variables: [...cloud.keys, ...API_KEYS], redirect } };
}

function entryOf(url: string): string {
  return formatAddress(addressOfUrl(url));
}
