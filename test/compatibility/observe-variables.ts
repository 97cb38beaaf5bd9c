// The environment variables that a release reads.
import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { listen } from "./listen.ts";
import type { Schema } from "./schema-rules.ts";
import type { Site } from "./site.ts";

/** No setting takes this, but for those that take any text. */
const NONSENSE = "no..such value";

/** A variable is read if a wrong value is refused by name, or if it escapes the warning that an unknown one gets. */
async function settingFacts(site: Site, { properties = {} }: Schema): Promise<string[]> {
  const names = [...Object.keys(properties), "no_such_setting"].map((key) => `HYDRAFLOW_${key.toUpperCase()}`);
  const results = await site.batch(names.map((name) => ({ args: ["status"], env: { [name]: NONSENSE } })));
  return results.flatMap(({ status, stderr }, n) => {
    const name = names[n] ?? "";
    if (!stderr.includes(name)) return `${name} is read, as text`;
    if (status === 2) return `${name} is read, and checked`;
    return n === names.length - 1 ? `an unknown variable gets a warning, and exit status ${status}` : [];
  });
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
