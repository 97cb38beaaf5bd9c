import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { withNetworkList } from "../../src/sandbox/network-list.ts";
import { writeFiles } from "../support/git.ts";
import { BUBBLEWRAP, findProgram } from "../support/programs.ts";
import { inTurn, startScriptedModel } from "../support/scripted-model.ts";
import { runAgent, sandboxFor } from "./support.ts";

const done = { answer: { outcome: "done", summary: "Added it." } };
const NOTHING_ELSE = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
};
const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-1" };
const VERTEX = { CLAUDE_CODE_USE_VERTEX: "1", CLOUD_ML_REGION: "europe-west1", ANTHROPIC_VERTEX_PROJECT_ID: "shop" };

/** A cloud on loopback, whose model lists a command's variables. It notes how each request was signed. */
async function startCloud() {
  const model = await startScriptedModel(inTurn({ tool: "Bash", input: { command: "env" } }, done));
  onTestFinished(model.stop);
  const signatures = new Set<unknown>();
  const paths: unknown[] = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    signatures.add(request.headers.authorization ?? request.headers["x-api-key"]);
    paths.push(request.url);
    // The model's library lacks Vertex's path for Claude, which takes Anthropic's format without `model`.
    const path = request.url?.replace(/.*rawPredict.*/i, "/v1/messages");
    const body = JSON.stringify({ model: "claude", ...JSON.parse(await text(request)) });
    const reply = await fetch(model.url + path, { method: "POST", body });
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "" });
    response.end(Buffer.from(await reply.arrayBuffer()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());

  async function run(variables: object, settings: { network?: { allow: string[] }; workspace?: object } = {}) {
    const env = { ...model.basics, ...NOTHING_ELSE, ...variables };
    const sandbox = settings.network ? withNetworkList(sandboxFor(env), settings.network.allow, {}) : sandboxFor(env);
    const { result, transcript } = await runAgent(settings, env, {}, sandbox);
    expect(result).toMatchObject({ kind: "answer", ...done });
    expect(JSON.stringify(transcript)).not.toContain("The network refused");
    return { paths: paths.join(), signed: [...signatures].join("\n"), seen: model.requests.at(-1)?.toolResults.join() };
  }
  return {
    run,
    basics: model.basics,
    home: model.basics.HOME,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  };
}

test("Bedrock's keys sign the requests, and a command sees only what workspace.env lists", async () => {
  const { run, url } = await startCloud();
  const keys = { AWS_ACCESS_KEY_ID: "invented-id", AWS_SECRET_ACCESS_KEY: "invented-secret" };
  const env = { ...BEDROCK, ...keys, ANTHROPIC_BEDROCK_BASE_URL: url, ANTHROPIC_API_KEY: "invented-key" };
  const { signed, seen } = await run(env, { workspace: { env: ["AWS_REGION"] } });
  expect(signed).toMatch(/Credential=invented-id\/\d+\/eu-west-1\/bedrock/);
  expect(seen).toContain("AWS_REGION=eu-west-1");
  expect(seen).not.toContain("invented");
});

test("the profile that Claude Code's set-up saved pays, and not a leftover login", async () => {
  const { run, url, home } = await startCloud();
  const env = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_PROFILE: "work", ANTHROPIC_BEDROCK_BASE_URL: url };
  writeFiles(home, {
    ".claude/settings.json": JSON.stringify({ env }),
    ".claude/.credentials.json": JSON.stringify({ claudeAiOauth: { accessToken: "leftover" } }),
    ".aws/config": "[profile work]\nregion = ap-south-1\n",
    ".aws/credentials": "[work]\naws_access_key_id = work-id\naws_secret_access_key = invented-secret\n",
  });
  expect((await run({ ANTHROPIC_BASE_URL: url })).signed).toMatch(/Credential=work-id\/\d+\/ap-south-1\/bedrock/);
});

test("a saved key helper gives the key", async () => {
  const { run, url, home } = await startCloud();
  const settings = { apiKeyHelper: "sh ~/tools/key.sh", env: { ANTHROPIC_BASE_URL: url } };
  writeFiles(home, { ".claude/settings.json": JSON.stringify(settings), "tools/key.sh": "echo from-the-helper" });
  expect((await run({})).signed).toBe("Bearer from-the-helper");
});

test("Vertex is asked in the region that is set", async () => {
  const { run, url } = await startCloud();
  const { paths } = await run({ ...VERTEX, CLAUDE_CODE_SKIP_VERTEX_AUTH: "1", ANTHROPIC_VERTEX_BASE_URL: `${url}/v1` });
  expect(paths).toContain("/projects/shop/locations/europe-west1/");
});

// Claude Code takes tokens from Google alone, so the test ends where it has read the file and refused its address.
test("gcloud's credentials file reaches Claude Code, and one that it cannot use pauses the provider", async () => {
  const { url, home, basics } = await startCloud();
  const file = { type: "external_account", token_url: url, credential_source: { file: `${home}/token` } };
  writeFiles(home, { ".config/gcloud/application_default_credentials.json": JSON.stringify(file), token: "invented" });
  const env = { ...basics, ...NOTHING_ELSE, ...VERTEX, ANTHROPIC_VERTEX_BASE_URL: url, CLAUDE_CODE_MAX_RETRIES: "0" };
  const reason = expect.stringMatching(/^Renew the cloud's credentials.*token_url/);
  expect((await runAgent({}, env, {}, sandboxFor(env))).result).toEqual({ kind: "unavailable", lasting: true, reason });
});

test.skipIf(!findProgram(BUBBLEWRAP)).each([
  ["AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL", BEDROCK],
  ["ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_BASE_URL", { CLAUDE_CODE_USE_FOUNDRY: "1" }],
])("with network.allow, %s reaches the cloud through the relay", async (key, address, cloud) => {
  const { run, url } = await startCloud();
  const settings = { network: { allow: [] }, workspace: { env: [key] } };
  const { signed, seen } = await run({ ...cloud, [key]: "invented-key", [address]: url }, settings);
  expect(signed).toMatch(/^(Bearer )?invented-key$/);
  expect(seen).toContain(`${key}=placeholder-`);
});
