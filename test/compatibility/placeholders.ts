// The two digests are written out here as the first release made them. Were they to change, an upgrade would lose the
// state folder, or take its own issues for another installation's.
import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { join } from "node:path";
import type { Site } from "./site.ts";

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 10);

/** Where state goes when HYDRAFLOW_HOME is not set. */
export const stateFolder = ({ folder, checkout }: Site) =>
  join(folder, "user/.local/state/hydraflow", `shop-${digest(join(checkout, ".git"))}`);

/** All that differs from one site to the next. The state folder is inside the site, so it comes first. */
function valuesOf(site: Site) {
  const state = stateFolder(site);
  const github = site.github && { "<github>": new URL(site.github.apiUrl).origin };
  const installation = digest(`${hostname()}\n${state}`);
  return Object.entries({ "<state>": state, "<site>": site.folder, "<installation>": installation, ...github });
}

export const toPlaceholders = (site: Site, text: string) =>
  valuesOf(site).reduce((result, [name, value]) => result.replaceAll(value, name), text);

export const fromPlaceholders = (site: Site, text: string) =>
  valuesOf(site).reduce((result, [name, value]) => result.replaceAll(name, value), text);
