// The environment variables that a release reads.
import { existsSync } from "node:fs";
import { join } from "node:path";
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
  site.write("shop/.env", `export HYDRAFLOW_HOME="${folder("from-file")}"\n`);
  await site.batch([{ args: ["status"] }, { args: ["status"], env: { HYDRAFLOW_HOME: folder("home") } }]);
  site.write("shop/.env", "");
  await site.batch([{ args: ["status"], env: { XDG_STATE_HOME: folder("xdg") } }]);
  const places = { "HYDRAFLOW_HOME in .env": "from-file", HYDRAFLOW_HOME: "home", XDG_STATE_HOME: "xdg" };
  return Object.entries(places).flatMap(([name, path]) => (existsSync(folder(path)) ? `${name} moves the state` : []));
}

/** `site` has been initialised, on the local forge. */
export async function observeVariables(site: Site, settings: Schema): Promise<string[]> {
  return [...(await settingFacts(site, settings)), ...(await folderFacts(site))];
}

/** `site` is new, and has the GitHub stand-in. */
export async function observeCredentials(site: Site): Promise<string[]> {
  if (!site.github) throw new Error("This site needs the GitHub stand-in.");
  const { settings, token, app, maintainer } = site.github;
  site.initialise({ forge: settings });
  await maintainer.file({ title: "First" });
  const ways = [
    { HYDRAFLOW_TOKEN: token },
    { GH_TOKEN: token },
    { GITHUB_TOKEN: token },
    { HYDRAFLOW_APP_ID: String(app.id), HYDRAFLOW_APP_KEY: app.privateKey() },
  ];
  const commands = ways.map((env) => ({ args: ["issue", "show", "1"], env }));
  const results = await site.batch(commands, { HYDRAFLOW_TOKEN: undefined });
  return ways.flatMap((env, n) =>
    results[n]?.status === 0 ? `${Object.keys(env).join(" with ")} signs in to GitHub` : [],
  );
}
