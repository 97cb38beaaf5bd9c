import { join } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import { addressOfUrl, formatAddress } from "../../domain/network.ts";
import { checkedUrl, type Invocation, type Provider } from "../../network/provider.ts";
import type { Environment } from "../../process/environment.ts";
import { readIfPresent } from "../../process/paths.ts";
import { withConfig } from "./invocation.ts";
import { codexHome } from "./login.ts";

const OPENAI_KEYS = ["CODEX_API_KEY", "OPENAI_API_KEY"];
const OPENAI_API = "https://api.openai.com/v1";
const LOGIN_HOSTS = ["chatgpt.com", "auth.openai.com"];
/** The providers that need no entry in the settings. */
const BUILT_IN: Readonly<Record<string, { base_url: string }>> = {
  ollama: { base_url: "http://localhost:11434/v1" },
  lmstudio: { base_url: "http://localhost:1234/v1" },
};

const providerSchema = z.object({
  base_url: z.string().optional(),
  env_key: z.string().optional(),
  requires_openai_auth: z.boolean().optional(),
});
const configSchema = z.object({
  model_provider: z.string().optional(),
  openai_base_url: z.string().optional(),
  model_providers: z.record(z.string(), providerSchema).optional(),
});
type Config = z.infer<typeof configSchema>;

/** Where Codex will send its requests, by the user's `config.toml` and the profile that `command` names. */
export function codexProvider(command: readonly string[], env: Environment): Provider {
  const { model_provider: id = "openai", model_providers, openai_base_url } = readConfig(command, env);
  const own: z.infer<typeof providerSchema> | undefined =
    id === "openai" ? undefined : (model_providers?.[id] ?? BUILT_IN[id] ?? {});
  const setting = own ? `model_providers.${id}.base_url` : "openai_base_url";
  const url =
    !own && env.OPENAI_BASE_URL
      ? checkedUrl(env.OPENAI_BASE_URL, "OPENAI_BASE_URL")
      : checkedUrl((own ? own.base_url : openai_base_url) || OPENAI_API, `${setting} in Codex's config.toml`);
  const signsInToOpenAi = !own || own.requires_openai_auth;
  const key = own?.env_key ?? (signsInToOpenAi ? "CODEX_API_KEY" : undefined);
  if (key === undefined || !env[key]?.trim()) {
    const hosts = [formatAddress(addressOfUrl(url)), ...(signsInToOpenAi ? LOGIN_HOSTS : [])];
    return { hosts, unusedKeys: OPENAI_KEYS };
  }
  const redirect = (invocation: Invocation, root: string): Invocation => ({
    argv: withConfig(invocation.argv, setting, root),
    env: { ...invocation.env, OPENAI_BASE_URL: undefined },
  });
  return {
    hosts: [],
    unusedKeys: OPENAI_KEYS.filter((name) => name !== key),
    relay: { url, variables: [key], redirect },
  };
}

function readConfig(command: readonly string[], env: Environment): Config {
  const profile = /(?:^|\0)(?:-p|--profile)[\0=]([\w-]+)/.exec(command.join("\0"))?.[1];
  const [base, layer] = ["config.toml", ...(profile ? [`${profile}.config.toml`] : [])].map((name) => {
    try {
      return configSchema.parse(parse(readIfPresent(join(codexHome(env), name)) ?? ""));
    } catch {
      return {}; // Codex will not start either, and says what is wrong.
    }
  });
  return { ...base, ...layer, model_providers: { ...base?.model_providers, ...layer?.model_providers } };
}
