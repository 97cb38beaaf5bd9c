// The environment variables that a release reads.
import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { listen } from "./listen.ts";
import type { Schema } from "./schema-rules.ts";
import type { Site } from "./site.ts";

/** No setting takes this, but for those that take any text. */
const NONSENSE = "no..such value";
const UNKNOWN = "HYDRAFLOW_NO_SUCH_SETTING";

/** A variable is read if a wrong value is refused by name, or else if it escapes the warning that unknown ones get. */
async function settingFacts(site: Site, { properties = {} }: Schema): Promise<string[]> {
  async function mentioned(names: string[]) {
    const env = Object.fromEntries([...names, UNKNOWN].map((name) => [name, NONSENSE]));
    const [result] = await site.batch([{ args: ["status"], env }]);
    return { status: result?.status, names: new Set(result?.stderr.match(/HYDRAFLOW_\w+/g)) };
  }
  const all = Object.keys(properties).map((key) => `HYDRAFLOW_${key.toUpperCase()}`);
  const refusal = await mentioned(all);
  // Were unknown variables named in a refusal too, being named there would prove nothing.
  const checked =
    refusal.status === 2 && !refusal.names.has(UNKNOWN) ? all.filter((name) => refusal.names.has(name)) : [];
  const rest = all.filter((name) => !checked.includes(name));
  const warning = await mentioned(rest);
  return [
    ...checked.map((name) => `${name} is read, and checked`),
    ...rest.filter((name) => !warning.names.has(name)).map((name) => `${name} is read, as text`),
    ...(warning.names.has(UNKNOWN) ? [`an unknown variable gets a warning, and exit status ${warning.status}`] : []),
  ];
}

async function folderFacts(site: Site): Promise<string[]> {
  const folder = (name: string) => join(site.folder, name);
  await site.batch([{ args: ["status"], env: { XDG_STATE_HOME: folder("xdg") } }]);
  site.write("shop/.env", `export HYDRAFLOW_HOME="${folder("from-file")}"\n`);
  await site.batch([{ args: ["status"] }, { args: ["status"], env: { HYDRAFLOW_HOME: folder("home") } }]);
  const places = { "HYDRAFLOW_HOME in .env": "from-file", HYDRAFLOW_HOME: "home", XDG_STATE_HOME: "xdg" };
  return Object.entries(places).flatMap(([name, path]) => (existsSync(folder(path)) ? `${name} moves the state` : []));
}

/** Each variable holds a token named after it, and a forge that refuses everyone notes which ones arrive. */
async function credentialFacts(site: Site): Promise<string[]> {
  const facts: string[] = [];
  const forge = await listen(async ({ url = "", headers: { authorization = "" } }) => {
    const claims = Buffer.from(authorization.split(".")[1] ?? "", "base64url").toString();
    const source = claims.includes("4242") ? "HYDRAFLOW_APP_ID" : /token-in-(\w+)/.exec(authorization)?.[1];
    if (source) facts.push(`${source} signs in to ${url.startsWith("/api/v1") ? "Gitea" : "GitHub"}`);
    return 401;
  });
  const settings = (kind: string, api: string, more = {}) =>
    JSON.stringify({ forge: { kind, repo: "acme/shop", api_url: `${forge.origin}/api/${api}`, ...more } });
  site.write("shop/github.yaml", settings("github", "v3"));
  site.write("shop/gitea.yaml", settings("gitea", "v1"));
  site.write("shop/own.yaml", settings("github", "v3", { token_env: "OWN_TOKEN" }));
  const show = (file: string, env: Record<string, string>) => ({ args: ["issue", "show", "1", "--config", file], env });
  const withToken = (file: string, ...names: string[]) =>
    names.map((name) => show(file, { [name]: `token-in-${name}` }));
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" });
  await site.batch([
    ...withToken("github.yaml", "HYDRAFLOW_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"),
    ...withToken("gitea.yaml", "HYDRAFLOW_TOKEN", "GITEA_TOKEN"),
    ...withToken("own.yaml", "OWN_TOKEN"),
    show("github.yaml", { HYDRAFLOW_APP_ID: "4242", HYDRAFLOW_APP_KEY: String(key) }),
  ]);
  forge.close();
  return facts;
}

/** `site` has been initialised, on the local forge. */
export async function observeVariables(site: Site, settings: Schema): Promise<string[]> {
  return [...(await settingFacts(site, settings)), ...(await credentialFacts(site)), ...(await folderFacts(site))];
}
