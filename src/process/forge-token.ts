import { TOKEN_VARIABLES } from "../domain/forges.ts";
import type { Settings } from "../domain/settings.ts";
import type { Environment } from "./environment.ts";

/** Drops the forge's token under every name that it goes by. With it, an agent could merge its own work. */
export function withoutForgeToken(env: Environment, { forge }: Settings): Environment {
  const token = TOKEN_VARIABLES[forge.kind].map((name) => env[name]?.trim()).find(Boolean);
  if (token === undefined) return env;
  return Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim() !== token));
}
