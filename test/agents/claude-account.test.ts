import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { accountOf, accountSecrets } from "../../src/agents/claude/account.ts";
import { claudeProvider } from "../../src/agents/claude/provider.ts";
import { withRunFiles } from "../../src/agents/claude/run-files.ts";
import { agentSecrets, workflowText } from "../../src/app/setup/actions-workflow.ts";
import { checkAgents } from "../../src/app/setup/doctor-agents.ts";
import { watchSecrets } from "../../src/app/wiring/secrets.ts";
import { redact } from "../../src/domain/rules/secrets.ts";
import { settingsSchema } from "../../src/domain/settings.ts";
import { scratchFolder } from "../process/support.ts";
import { writeFiles } from "../support/git.ts";
import { BUBBLEWRAP, findProgram } from "../support/programs.ts";
import { runAgent, sandboxFor } from "./support.ts";

type Variables = Record<string, string>;

const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-1" };
const AWS_KEYS = { AWS_ACCESS_KEY_ID: "invented-id", AWS_SECRET_ACCESS_KEY: "invented-secret" };
const VERTEX = { CLAUDE_CODE_USE_VERTEX: "true", CLOUD_ML_REGION: "global", ANTHROPIC_VERTEX_PROJECT_ID: "shop" };
const FOUNDRY = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "shop" };
const GCLOUD = ".config/gcloud/application_default_credentials.json";
const GCLOUD_LOGIN = { [GCLOUD]: JSON.stringify({ type: "authorized_user", refresh_token: "google-refresh" }) };
const SSO = {
  ".aws/config": `
[profile work]
role_arn = arn:aws:iam::123456789012:role/claude
source_profile = staff
region = ap-south-1
[profile staff]
sso_session = office
[sso-session office]
sso_region = eu-north-1
[profile other]
sso_region = us-west-2`,
  ".aws/sso/cache/a.json": '{"accessToken": "sso-access", "region": "eu-north-1"}',
  ".aws/credentials": "[other]\naws_secret_access_key = other-secret\n",
};
const saved = (settings: object) => ({ ".claude/settings.json": JSON.stringify(settings) });

function machine(variables: Variables, files: Variables = {}, command = ["./claude"]) {
  const root = scratchFolder();
  writeFiles(root, { ...files, claude: "" });
  chmodSync(join(root, "claude"), 0o755);
  const context = { root, settings: settingsSchema.parse({ agent: { command } }), env: { HOME: root, ...variables } };
  const account = accountOf(context.settings.agent, context);
  const trial = async () => ({ sandbox: sandboxFor(context.env), state: "", mirror: "", workspaces: scratchFolder() });
  const billing = async () => (await checkAgents({ ...context, trial })).find(({ subject }) => subject === "billing");
  return { ...context, account, billing };
}

test.each([
  [{}, []],
  [{ CLAUDE_CODE_USE_BEDROCK: "0" }, []],
  [BEDROCK, ["AWS_PROFILE", "AWS_REGION"]],
  [VERTEX, ["CLOUD_ML_REGION", "VERTEX_REGION_CLAUDE_4_5_HAIKU"]],
  [FOUNDRY, ["AZURE_CLIENT_SECRET"]],
])("with %j, Claude Code gets only that cloud's variables", (chosen, names) => {
  const others = { AWS_PROFILE: "a", VERTEX_REGION_CLAUDE_4_5_HAIKU: "b", AZURE_CLIENT_SECRET: "c" };
  const { env } = machine({ ...chosen, ...others, GOOGLE_API_KEY: "d", AZURE_STORAGE_KEY: "e" }).account;
  const passed = Object.keys(env).filter((name) => !/^(CI|HOME|CLAUDE_.*|ANTHROPIC_.*)$/.test(name));
  expect(passed.sort()).toEqual(names);
});

test("credential files are exposed only where they are needed, and a relative path starts at the checkout", () => {
  const files = { ...SSO, ...GCLOUD_LOGIN, "key.json": '{"type": "service_account"}' };
  expect(machine({}, files).account.credentials).toEqual({});
  expect(machine({ ...BEDROCK, ...AWS_KEYS }, files).account.credentials).toEqual({});
  expect(machine({ ...BEDROCK, AWS_BEARER_TOKEN_BEDROCK: "key" }, files).account.credentials).toEqual({});
  const { root, account } = machine({ ...VERTEX, GOOGLE_APPLICATION_CREDENTIALS: "key.json" }, files);
  expect(account.credentials.readable).toEqual([join(root, "key.json")]);
  expect(account.env.GOOGLE_APPLICATION_CREDENTIALS).toBe(join(root, "key.json"));
});

test("of the user's settings only the account is carried over, and our environment wins", () => {
  const env = { ...BEDROCK, AWS_PROFILE: "work", ANTHROPIC_MODEL: "pinned", NODE_OPTIONS: "x", CLAUDE_ENV_FILE: "y" };
  const files = saved({ env, awsCredentialExport: "export", awsAuthRefresh: "login", hooks: {}, permissions: {} });
  const { root, account } = machine({ AWS_REGION: "us-west-2", AWS_PROFILE: "" }, files);
  expect(account.settings).toEqual({ awsCredentialExport: "export" });
  const { NODE_OPTIONS: _, CLAUDE_ENV_FILE: __, ...kept } = env;
  expect(account.env).toEqual({ ...kept, CI: "true", HOME: root, AWS_REGION: "us-west-2" });
});

test.each([
  ["we have a key of our own", { ANTHROPIC_API_KEY: "key" }, undefined],
  ["we choose another cloud", VERTEX, undefined],
  ["we turn that cloud off", { CLAUDE_CODE_USE_BEDROCK: "0" }, undefined],
  ["the command has settings of its own", {}, ["claude", "--settings", "own.json"]],
])("the saved account is left out where %s", (_, variables, command) => {
  const files = saved({ env: { ...BEDROCK, ANTHROPIC_MODEL: "pinned" }, apiKeyHelper: "helper" });
  const { account } = machine(variables, files, command);
  expect([account.saved, account.settings]).toEqual([[], {}]);
});

test.each<[Variables, Variables, string, RegExp]>([
  [
    {},
    { ...saved({ env: { ...BEDROCK, ...AWS_KEYS } }), ".claude/.credentials.json": "" },
    "ok",
    /Bedrock.*settings.json/,
  ],
  [{}, { ...saved({ apiKeyHelper: "sh ~/key.sh" }), "key.sh": "echo key" }, "ok", /helper's key pays/],
  [{ CLAUDE_CODE_USE_BEDROCK: "1", ...AWS_KEYS }, {}, "warning", /lacks a region\./],
  [{}, { ".claude/settings.json": "{", ".claude/.credentials.json": "" }, "ok", /login pays/],
  [{ CLAUDE_CODE_USE_BEDROCK: "1", AWS_PROFILE: "work" }, SSO, "ok", /Bedrock/],
  [{ ...BEDROCK, AWS_EC2_METADATA_DISABLED: "false" }, {}, "ok", /Bedrock/],
  [BEDROCK, saved({ awsCredentialExport: "export" }), "ok", /Bedrock/],
  [{ ...BEDROCK, CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1" }, {}, "ok", /Bedrock/],
  [{ ...BEDROCK, AWS_PROFILE: "misspelt" }, SSO, "problem", /lacks credentials/],
  [{ ...BEDROCK, ...AWS_KEYS, AWS_REGION: "example.com/" }, {}, "problem", /lacks a region\./],
  [VERTEX, GCLOUD_LOGIN, "ok", /Vertex/],
  [{ ...VERTEX, GOOGLE_APPLICATION_CREDENTIALS: "gone.json" }, GCLOUD_LOGIN, "problem", /lacks credentials/],
  [{ CLAUDE_CODE_USE_VERTEX: "1" }, {}, "problem", /a region and a project and credentials/],
  [{ CLAUDE_CODE_USE_FOUNDRY: "1" }, {}, "problem", /a resource and credentials/],
  [{ ANTHROPIC_BASE_URL: "localhost:4000" }, {}, "problem", /^ANTHROPIC_BASE_URL is not a URL/],
])("doctor, case %#: %j", async (variables, files, level, detail) => {
  expect(await machine(variables, files).billing()).toMatchObject({ level, detail: expect.stringMatching(detail) });
});

test("doctor only warns of credentials that a wrapper may supply", async () => {
  expect(await machine(BEDROCK, {}, [process.execPath]).billing()).toMatchObject({ level: "warning" });
});

test.skipIf(!findProgram(BUBBLEWRAP))("doctor names a key helper that needs a hidden file, and no key", async () => {
  const files = { "key.sh": "echo invented-key >&2; cat ~/vault/key", "vault/key": "invented-key" };
  const finding = await machine({}, { ...files, ...saved({ apiKeyHelper: "sh ~/key.sh invented-key" }) }).billing();
  expect(finding).toMatchObject({ level: "problem", fix: expect.stringContaining("workspace.allow_paths") });
  expect(JSON.stringify(finding)).not.toContain("invented-key");
});

test("a saved key goes to no other address than the one saved with it", () => {
  const files = saved({ env: { ANTHROPIC_BASE_URL: "https://a.example/", ANTHROPIC_AUTH_TOKEN: "key" } });
  const keyFor = (url: string) => machine({ ANTHROPIC_BASE_URL: url }, files).account.env.ANTHROPIC_AUTH_TOKEN;
  expect(["https://a.example", "https://b.example"].map(keyFor)).toEqual(["key", undefined]);
});

test("the program that gives a profile its credentials is readable", () => {
  const files = { ".aws/config": '[default]\ncredential_process = "/home/me/tools/sign-in" --json' };
  expect(machine(BEDROCK, files).account.credentials.readable).toContain("/home/me/tools/sign-in");
});

test("commands lose a key that only a wrapper sets, and then get the user's CLAUDE_ENV_FILE", async () => {
  const own = join(machine({}, { "env.sh": "export MODE=test" }).root, "env.sh");
  const { account } = machine({ CLAUDE_ENV_FILE: own });
  const script = await withRunFiles(account, [], async ({ shell }) => readFileSync(shell, "utf8"));
  expect(script).toMatch(/^unset .* ANTHROPIC_API_KEY .*\nexport MODE=test$/);
});

test.each<[Variables, Variables, string]>([
  [{ ...BEDROCK, ...AWS_KEYS }, {}, "bedrock-runtime.eu-west-1.amazonaws.com bedrock.eu-west-1.amazonaws.com"],
  [{ ...BEDROCK, ...AWS_KEYS, ANTHROPIC_BEDROCK_BASE_URL: "https://llm.example:8443/aws" }, {}, "llm.example:8443"],
  [
    { CLAUDE_CODE_USE_MANTLE: "1", AWS_PROFILE: "work" },
    SSO,
    "bedrock-mantle.ap-south-1.api.aws sts.ap-south-1.amazonaws.com portal.sso.eu-north-1.amazonaws.com oidc.eu-north-1.amazonaws.com",
  ],
  [
    { ...VERTEX, VERTEX_REGION_A: "eu", VERTEX_REGION_B: "us-east5", VERTEX_REGION_C: "*.x" },
    GCLOUD_LOGIN,
    "aiplatform.googleapis.com aiplatform.eu.rep.googleapis.com us-east5-aiplatform.googleapis.com oauth2.googleapis.com",
  ],
  [
    VERTEX,
    { [GCLOUD]: JSON.stringify({ type: "external_account", credential_source: { url: "http://metadata.example/" } }) },
    "aiplatform.googleapis.com sts.googleapis.com",
  ],
  [{ ...FOUNDRY, AZURE_CLIENT_ID: "id" }, {}, "shop.services.ai.azure.com login.microsoftonline.com"],
  [{ ANTHROPIC_BASE_URL: "https://llm.example", CLAUDE_CODE_OAUTH_TOKEN: "token" }, {}, "llm.example"],
])("hosts, case %#: %j", (variables, files, hosts) => {
  const provider = claudeProvider(machine(variables, files).account);
  expect(provider.hosts.join(" ").replaceAll(":443", "")).toBe(hosts);
  expect(provider.relay).toBeUndefined();
});

test("a cloud's key goes through the relay, and no host is opened", () => {
  const { account } = machine({ ...FOUNDRY, ANTHROPIC_FOUNDRY_API_KEY: "key" });
  const { hosts, relay } = claudeProvider(account);
  expect([hosts, relay?.url]).toEqual([[], "https://shop.services.ai.azure.com/anthropic"]);
  expect(relay?.redirect({ argv: [], env: FOUNDRY }, "http://relay").env).toEqual({
    CLAUDE_CODE_USE_FOUNDRY: "1",
    ANTHROPIC_FOUNDRY_BASE_URL: "http://relay",
  });
});

test.each(["llm.example", "localhost:4000", "https://", "https://*.example"])(
  "the address %s pauses the provider until a person mends it",
  async (url) => {
    const { env, settings } = machine({ ...BEDROCK, ANTHROPIC_BEDROCK_BASE_URL: url });
    const reason = expect.stringMatching(/^Set ANTHROPIC_BEDROCK_BASE_URL/);
    expect((await runAgent({ agent: settings.agent }, env)).result).toEqual({
      kind: "unavailable",
      lasting: true,
      reason,
    });
  },
);

test.each<[Variables, Variables, string[]]>([
  [AWS_KEYS, { ...SSO, ...GCLOUD_LOGIN }, []],
  [{ ...BEDROCK, ...AWS_KEYS, AWS_SESSION_TOKEN: "session" }, {}, ["invented-secret", "session"]],
  [{ ...BEDROCK, AWS_PROFILE: "work" }, SSO, ["other-secret", "sso-access"]],
  [{}, saved({ env: { ...BEDROCK, AWS_BEARER_TOKEN_BEDROCK: "bearer" } }), ["bearer"]],
  [VERTEX, GCLOUD_LOGIN, ["google-refresh"]],
])("secrets, case %#: %j", (variables, files, secrets) => {
  expect([...new Set(accountSecrets(machine(variables, files).account))].sort()).toEqual(secrets);
});

test("a cloud's secrets are redacted, unless they are as short as a word", () => {
  const secret = "an-invented-secret-key";
  const project = machine({ ...BEDROCK, ...AWS_KEYS, AWS_SECRET_ACCESS_KEY: secret, AWS_SESSION_TOKEN: "localstack" });
  const secrets = watchSecrets({ ...project, forge: {}, clock: { now: () => 0 } });
  expect(redact(`${secret} localstack eu-west-1`, secrets())).toBe("[redacted] localstack eu-west-1");
});

test("a login is redacted in the folder that the agent's own variable names", () => {
  const folder = scratchFolder();
  const login = JSON.stringify({ refresh_token: "an-invented-refresh-token" });
  writeFiles(folder, { ".gemini/oauth_creds.json": login });
  const secrets = watchSecrets({ ...machine({ GEMINI_CLI_HOME: folder }), forge: {}, clock: { now: () => 0 } });
  expect(redact("an-invented-refresh-token", secrets())).toBe("[redacted]");
});

test("a workflow gets the cloud's secrets in place of Anthropic's", () => {
  const { settings, account } = machine(BEDROCK);
  const text = workflowText({ settings, cloud: account.cloud, ciWorkflows: [] });
  expect(text).toMatch(/AWS_REGION: .*secrets.AWS_REGION/);
  expect(text).toContain('CLAUDE_CODE_USE_BEDROCK: "1"');
  expect(agentSecrets(settings, account.cloud)).not.toContain("ANTHROPIC_API_KEY");
});
