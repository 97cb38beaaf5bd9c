import type { Settings } from "../domain/settings.ts";
import type { Environment } from "./environment.ts";

/** Where each forge looks for its token. The first that is set is the one in use. */
const SOURCES: Record<Settings["forge"]["kind"], readonly string[]> = {
  local: [],
  github: ["HYDRAFLOW_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"],
  gitea: ["HYDRAFLOW_TOKEN", "GITEA_TOKEN"],
};

/** Drops the forge's token under every name that it goes by. With it, an agent could merge its own work. */
export function withoutForgeToken(env: Environment, { forge }: Settings): Environment {
  const token = SOURCES[forge.kind].map((name) => env[name]?.trim()).find(Boolean);
  if (token === undefined) return env;
  return Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim() !== token));
}
