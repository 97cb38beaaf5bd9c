import { addressOfUrl, formatAddress } from "../../domain/network.ts";
import { type Provider, redirectBy } from "../../network/provider.ts";
import type { Environment } from "../../process/environment.ts";

const KEYS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
/** Where a subscription's login is renewed. */
const LOGIN_HOSTS = ["platform.claude.com", "console.anthropic.com", "claude.ai", "api.anthropic.com"];

export function claudeProvider(env: Environment): Provider {
  const url = env.ANTHROPIC_BASE_URL || "https://api.anthropic.com";
  if (!KEYS.some((name) => env[name]?.trim())) return { hosts: [formatAddress(addressOfUrl(url)), ...LOGIN_HOSTS] };
  return { hosts: [], relay: { url, variables: KEYS, redirect: redirectBy("ANTHROPIC_BASE_URL") } };
}
