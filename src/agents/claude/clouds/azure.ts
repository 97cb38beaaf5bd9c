import type { Environment } from "../../../process/environment.ts";
import { statOf } from "../../../process/paths.ts";
import { asLabel, type Cloud, type Credentials, type Endpoint, textOf } from "./cloud.ts";

const NO_RESOURCE = { lacks: "a resource", fix: "Set ANTHROPIC_FOUNDRY_RESOURCE to the resource's name." };
const NO_CREDENTIALS = {
  lacks: "credentials",
  fix: "Set ANTHROPIC_FOUNDRY_API_KEY, or AZURE_CLIENT_ID and that identity's other variables.",
};

export const FOUNDRY: Cloud = {
  name: "Microsoft Foundry",
  switch: "CLAUDE_CODE_USE_FOUNDRY",
  skipSignIn: "CLAUDE_CODE_SKIP_FOUNDRY_AUTH",
  baseUrl: "ANTHROPIC_FOUNDRY_BASE_URL",
  keys: ["ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"],
  variables:
    /^(AZURE_(CLIENT_\w+|TENANT_ID|AUTHORITY_HOST|FEDERATED_TOKEN_FILE|TOKEN_CREDENTIALS)|IDENTITY_(ENDPOINT|HEADER))$/,
  inWorkflow: ["ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_API_KEY"],
  endpoint,
  credentials,
};

function endpoint(env: Environment): Endpoint {
  const resource = asLabel(env.ANTHROPIC_FOUNDRY_RESOURCE);
  return {
    url: resource && `https://${resource}.services.ai.azure.com/anthropic`,
    gaps: resource || env[FOUNDRY.baseUrl] ? [] : [NO_RESOURCE],
  };
}

/** `az login` is left out: `az` must write ~/.azure, from which it also loads code. */
function credentials(env: Environment): Credentials {
  const files = [env.AZURE_FEDERATED_TOKEN_FILE, env.AZURE_CLIENT_CERTIFICATE_PATH].flatMap((file) =>
    file && statOf(file)?.isFile() ? file : [],
  );
  return {
    readable: files,
    hosts: [env.AZURE_AUTHORITY_HOST?.replace(/^https:\/\/|\/$/g, "") ?? "login.microsoftonline.com"],
    secrets: [textOf(env.AZURE_FEDERATED_TOKEN_FILE), env.IDENTITY_HEADER ?? ""],
    gap: env.AZURE_CLIENT_ID || env.IDENTITY_ENDPOINT ? undefined : NO_CREDENTIALS,
  };
}
