import { isAbsolute, join } from "node:path";
import { z } from "zod";
import type { Environment } from "../../../process/environment.ts";
import { statOf, userHome } from "../../../process/paths.ts";
import { asLabel, type Cloud, type Credentials, type Endpoint, jsonOf, textOf } from "./cloud.ts";

/** Where Claude Code goes when no region is set. */
const DEFAULT_REGION = "us-east5";
const NO_REGION = { lacks: "a region", fix: "Set CLOUD_ML_REGION, as to global or us-east5." };
const NO_PROJECT = { lacks: "a project", fix: "Set ANTHROPIC_VERTEX_PROJECT_ID." };
const NO_CREDENTIALS = {
  lacks: "credentials",
  fix:
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a credentials file. " +
    "If this machine has a service account, say so with METADATA_SERVER_DETECTION=assume-present.",
};

const keySchema = z.object({ private_key: z.string().optional(), refresh_token: z.string().optional() });
const fileSchema = keySchema.extend({
  type: z.string(),
  project_id: z.string().optional(),
  service_account_impersonation_url: z.string().optional(),
  source_credentials: keySchema.optional(),
  /** Where a federated identity gets the token that it exchanges. */
  credential_source: z
    .object({ file: z.string(), url: z.string(), headers: z.object({ Authorization: z.string().optional() }) })
    .partial()
    .optional(),
});

const GOOGLE = {
  keys: [],
  variables:
    /^(CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_(QUOTA_)?PROJECT|EXTERNAL_ACCOUNT_\w+)|GCLOUD_PROJECT|GCE_METADATA_\w+|METADATA_SERVER_DETECTION)$/,
  credentials,
};

export const VERTEX: Cloud = {
  ...GOOGLE,
  name: "Google Vertex AI",
  switch: "CLAUDE_CODE_USE_VERTEX",
  skipSignIn: "CLAUDE_CODE_SKIP_VERTEX_AUTH",
  baseUrl: "ANTHROPIC_VERTEX_BASE_URL",
  inWorkflow: ["CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"],
  endpoint: vertexEndpoint,
};

export const CLAUDE_ON_GOOGLE: Cloud = {
  ...GOOGLE,
  name: "Claude Platform on Google Cloud",
  switch: "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
  skipSignIn: "CLAUDE_CODE_SKIP_ANTHROPIC_GOOGLE_CLOUD_AUTH",
  baseUrl: "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
  inWorkflow: ["ANTHROPIC_GOOGLE_CLOUD_PROJECT", "ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID"],
  endpoint: () => ({ url: "https://claude.googleapis.com", gaps: [] }),
};

function vertexEndpoint(env: Environment): Endpoint {
  const region = asLabel(env.CLOUD_ML_REGION);
  const ofModels = Object.keys(env).flatMap((name) => (name.startsWith("VERTEX_REGION_") && asLabel(env[name])) || []);
  const project =
    env.ANTHROPIC_VERTEX_PROJECT_ID ??
    env.GOOGLE_CLOUD_PROJECT ??
    env.GCLOUD_PROJECT ??
    fileSchema.safeParse(jsonOf(fileOf(env))).data?.project_id;
  return {
    url: `https://${hostOf(region ?? DEFAULT_REGION)}/v1`,
    hosts: ofModels.map(hostOf),
    gaps: [...(region ? [] : [{ ...NO_REGION, hasDefault: !env.CLOUD_ML_REGION }]), ...(project ? [] : [NO_PROJECT])],
  };
}

function hostOf(region: string): string {
  if (region === "global") return "aiplatform.googleapis.com";
  return ["us", "eu"].includes(region)
    ? `aiplatform.${region}.rep.googleapis.com`
    : `${region}-aiplatform.googleapis.com`;
}

/** Claude Code does not look in CLOUDSDK_CONFIG. */
function fileOf(env: Environment): string {
  return (
    env.GOOGLE_APPLICATION_CREDENTIALS ?? join(userHome(env), ".config/gcloud/application_default_credentials.json")
  );
}

function credentials(env: Environment): Credentials {
  const file = fileOf(env);
  const content = fileSchema.safeParse(jsonOf(file)).data;
  if (!content) {
    const ofMachine = !env.GOOGLE_APPLICATION_CREDENTIALS && env.METADATA_SERVER_DETECTION === "assume-present";
    return { gap: ofMachine ? undefined : NO_CREDENTIALS };
  }
  const { file: token = "", url = "", headers } = content.credential_source ?? {};
  const tokenFiles = isAbsolute(token) && statOf(token)?.isFile() ? [token] : [];
  const keys = [content, content.source_credentials].flatMap((each) => [each?.private_key, each?.refresh_token]);
  return {
    readable: [file, ...tokenFiles],
    hosts: [
      content.type.startsWith("external_account") ? "sts.googleapis.com" : "oauth2.googleapis.com",
      ...(content.service_account_impersonation_url ? ["iamcredentials.googleapis.com"] : []),
      // A metadata service has a plain http address, and stays closed.
      ...(/^https:\/\/([a-z][\w.-]*)[/?]/i.exec(url)?.slice(1) ?? []),
    ],
    secrets: [...keys, headers?.Authorization?.replace(/^Bearer /i, ""), ...tokenFiles.map(textOf)].flatMap(
      (secret) => secret ?? [],
    ),
  };
}
