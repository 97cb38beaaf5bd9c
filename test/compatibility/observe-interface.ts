import { readFileSync } from "node:fs";
import { join } from "node:path";
import { observeCommands } from "./observe-commands.ts";
import { observeRun } from "./observe-run.ts";
import { observeVariables } from "./observe-variables.ts";
import { type Rules, rulesOf } from "./schema-rules.ts";
import { createSite, type Site } from "./site.ts";

export interface Interface {
  /** Sorted sentences, each of which a program may rely on. */
  facts: string[];
  /** What the settings file and an agent's answers may hold. */
  rules: Rules;
}

/** What the command built in `root` offers to programs, found by using it. */
export async function observeInterface(root: string): Promise<Interface> {
  async function onSite<T>(observe: (site: Site) => Promise<T>): Promise<T> {
    const site = await createSite(root, "local");
    return observe(site).finally(site.close);
  }
  const settings = JSON.parse(readFileSync(join(root, "hydraflow.schema.json"), "utf8"));
  const commands = await onSite(async (site) => [
    ...(await observeCommands(site)),
    ...(await observeVariables(site, settings)),
  ]);
  const run = await onSite(observeRun);
  return {
    facts: [...new Set([...commands, ...run.facts])].sort(),
    rules: { ...rulesOf(settings, "settings"), ...run.rules },
  };
}
