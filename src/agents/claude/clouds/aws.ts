import { readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Environment } from "../../../process/environment.ts";
import { statOf, userHome } from "../../../process/paths.ts";
import { asLabel, type Cloud, type Credentials, type Endpoint, textOf } from "./cloud.ts";

type Section = Readonly<Record<string, string | undefined>>;

/** Where Claude Code goes when no region is set. */
const DEFAULT_REGION = "us-east-1";
const NO_REGION = { lacks: "a region", fix: "Set AWS_REGION, as to us-east-1." };
const NO_CREDENTIALS = {
  lacks: "credentials",
  fix:
    "Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE to a profile in " +
    "~/.aws. If this machine has an instance role, say so with AWS_EC2_METADATA_DISABLED=false.",
};
/** A profile with any of these can sign in. */
const SOURCES = [
  ...["aws_access_key_id", "credential_process", "credential_source", "web_identity_token_file"],
  ...["sso_session", "sso_start_url", "login_session"],
];
const SECRET_FIELD = /(?:secret_?access_?key|token|clientSecret)"?\s*[=:]\s*"?([^\s"]+)/gi;

const AWS = { variables: /^AWS_/, credentials };
const IN_WORKFLOW = ["AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

export const BEDROCK: Cloud = {
  ...AWS,
  name: "Amazon Bedrock",
  switch: "CLAUDE_CODE_USE_BEDROCK",
  skipSignIn: "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
  baseUrl: "ANTHROPIC_BEDROCK_BASE_URL",
  keys: ["AWS_BEARER_TOKEN_BEDROCK"],
  inWorkflow: [...IN_WORKFLOW, "AWS_BEARER_TOKEN_BEDROCK"],
  endpoint: (env) =>
    inRegion(env, (region) => ({
      url: `https://${hostOf("bedrock-runtime", region)}`,
      hosts: [
        hostOf("bedrock", region), // Lists the account's models.
        hostOf("bedrock-runtime", asLabel(env.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION) ?? region),
      ],
    })),
};

export const MANTLE: Cloud = {
  ...BEDROCK,
  switch: "CLAUDE_CODE_USE_MANTLE",
  skipSignIn: "CLAUDE_CODE_SKIP_MANTLE_AUTH",
  baseUrl: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
  endpoint: (env) => inRegion(env, (region) => ({ url: `https://bedrock-mantle.${region}.api.aws/anthropic` })),
};

export const CLAUDE_ON_AWS: Cloud = {
  ...AWS,
  name: "Claude Platform on AWS",
  switch: "CLAUDE_CODE_USE_ANTHROPIC_AWS",
  skipSignIn: "CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH",
  baseUrl: "ANTHROPIC_AWS_BASE_URL",
  keys: ["ANTHROPIC_AWS_API_KEY"],
  inWorkflow: [...IN_WORKFLOW, "ANTHROPIC_AWS_API_KEY", "ANTHROPIC_AWS_WORKSPACE_ID"],
  endpoint: (env) => inRegion(env, (region) => ({ url: `https://aws-external-anthropic.${region}.api.aws` })),
};

/** Claude Code takes the profile's region where no variable has one. */
export function awsRegion(env: Environment): string | undefined {
  return asLabel(env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? profilesOf(env)[0]?.region);
}

function inRegion(env: Environment, endpoint: (region: string) => Omit<Endpoint, "gaps">): Endpoint {
  const region = awsRegion(env);
  return { ...endpoint(region ?? DEFAULT_REGION), gaps: region ? [] : [{ ...NO_REGION, hasDefault: !env.AWS_REGION }] };
}

function hostOf(service: string, region: string): string {
  return `${service}.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
}

function credentials(env: Environment): Credentials {
  // The SDK then looks no further, so the other accounts in ~/.aws stay hidden.
  if (env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY && !env.AWS_PROFILE) return {};
  const folder = join(userHome(env), ".aws");
  const profiles = profilesOf(env);
  const tokenFiles = [
    ...[env.AWS_WEB_IDENTITY_TOKEN_FILE, env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE],
    ...profiles.map((profile) => profile.web_identity_token_file),
  ].flatMap((file) => (file && isAbsolute(file) && statOf(file)?.isFile() ? file : []));
  const caches = ["sso", "login"].map((name) => join(folder, name, "cache")).filter((path) => statOf(path));
  const files = Object.values(filesOf(env)).filter((file) => statOf(file)?.isFile());
  const programs = profiles
    .flatMap((profile) => profile.credential_process?.replaceAll('"', "") ?? [])
    .filter(isAbsolute);
  const found =
    tokenFiles.length > 0 ||
    profiles.some((profile) => SOURCES.some((key) => profile[key])) ||
    (env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY) ||
    env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI ||
    env.AWS_CONTAINER_CREDENTIALS_FULL_URI ||
    env.AWS_EC2_METADATA_DISABLED === "false";
  return {
    readable: [folder, ...files, ...tokenFiles, ...programs],
    writable: caches,
    hosts: tokenHosts(env, profiles),
    secrets: [...[...files, ...caches.flatMap(filesIn)].flatMap(secretsIn), ...tokenFiles.map(textOf)],
    gap: found ? undefined : NO_CREDENTIALS,
  };
}

function tokenHosts(env: Environment, profiles: readonly Section[]): string[] {
  const region = awsRegion(env) ?? DEFAULT_REGION;
  const hosts = profiles.flatMap((profile) => {
    const [own, sso] = [asLabel(profile.region) ?? region, asLabel(profile.sso_region)];
    return [
      ...(profile.role_arn ? [hostOf("sts", own), hostOf("sts", region)] : []),
      ...(sso ? [hostOf("portal.sso", sso), hostOf("oidc", sso)] : []),
      ...(profile.login_session ? [`${own}.signin.aws.amazon.com`] : []),
    ];
  });
  return env.AWS_ROLE_ARN ? [...hosts, hostOf("sts", region)] : hosts;
}

function filesOf(env: Environment): { config: string; credentials: string } {
  return {
    config: env.AWS_CONFIG_FILE ?? join(userHome(env), ".aws/config"),
    credentials: env.AWS_SHARED_CREDENTIALS_FILE ?? join(userHome(env), ".aws/credentials"),
  };
}

/** The profile in use, then each that it takes its credentials from. Each includes its SSO session. */
function profilesOf(env: Environment): Section[] {
  const files = filesOf(env);
  const [config, keys] = [sectionsIn(files.config), sectionsIn(files.credentials)];
  const chain = new Map<string, Section>();
  let name: string | undefined = env.AWS_PROFILE ?? "default";
  while (name !== undefined && !chain.has(name)) {
    const profile: Section = { ...config.get(name), ...config.get(`profile ${name}`), ...keys.get(name) };
    chain.set(name, { ...config.get(`sso-session ${profile.sso_session}`), ...profile });
    name = profile.source_profile;
  }
  return [...chain.values()];
}

function sectionsIn(file: string): Map<string, Section> {
  const sections = textOf(file)
    .split(/^\s*\[/m)
    .slice(1);
  return new Map(
    sections.map((text) => [
      text.slice(0, text.indexOf("]")).replace(/["']/g, "").replace(/\s+/g, " ").trim(),
      Object.fromEntries([...text.matchAll(/^[ \t]*(\w+)[ \t]*=[ \t]*(\S+)/gm)].map(([, key, value]) => [key, value])),
    ]),
  );
}

function secretsIn(file: string): string[] {
  return [...textOf(file).matchAll(SECRET_FIELD)].flatMap((match) => match[1] ?? []);
}

function filesIn(folder: string): string[] {
  try {
    // An agent can write here, and reading a pipe would never end.
    const files = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
    return files.map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}
