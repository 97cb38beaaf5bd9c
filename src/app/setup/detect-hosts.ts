import { addressOfUrl, entryFor, HOST_SETS, type HostSet } from "../../domain/network.ts";
import { networkSchema } from "../../domain/network-settings.ts";
import type { ProjectFiles } from "./project-files.ts";

const MANIFESTS: Readonly<Record<HostSet, RegExp>> = {
  npm: /^package\.json$/,
  pypi: /^(pyproject\.toml|setup\.py|Pipfile|requirements[\w.-]*\.txt)$/,
  cargo: /^Cargo\.toml$/,
  go: /^go\.mod$/,
  maven: /^(pom\.xml|(build|settings)\.gradle(\.kts)?)$/,
  rubygems: /^(Gemfile|.*\.gemspec)$/,
};

/** Files that can name a registry of the team's own, and the line that does. */
const REGISTRIES: readonly (readonly [file: RegExp, line: RegExp])[] = [
  [/^\.npmrc$/, /^\s*(?:@[\w.-]+:)?registry\s*=\s*["']?(https?:[^\s"']+)/gm],
  [/^\.yarnrc\.yml$/, /^\s*npmRegistryServer:\s*["']?(https?:[^\s"']+)/gm],
  [/^requirements[\w.-]*\.txt$/, /^\s*(?:-i|--(?:extra-)?index-url)[\s=]+(https?:\S+)/gm],
  [/^Gemfile$/, /^\s*source\s+["'](https?:[^"']+)/gm],
];

/** Deeper manifests are mostly those of examples and fixtures. */
const MAX_DEPTH = 3;
const NOT_BUILT = /(^|\/)(examples?|samples?|fixtures|testdata|tests?|vendor|third.party)\//;

/** A first `network.allow`: the set of each package manager in use, and the registries that their settings name. */
export function detectHosts({ paths, read }: ProjectFiles): string[] {
  const near = paths.filter((path) => path.split("/").length <= MAX_DEPTH && !NOT_BUILT.test(path));
  const named = (name: RegExp): string[] => near.filter((path) => name.test(path.slice(path.lastIndexOf("/") + 1)));
  const sets = Object.entries(MANIFESTS).flatMap(([set, name]) => (named(name).length > 0 ? set : []));
  const urls = REGISTRIES.flatMap(([name, line]) => named(name).flatMap((path) => [...read(path).matchAll(line)]));
  const hosts = urls.flatMap(([, url = ""]) => (URL.canParse(url) ? entryFor(addressOfUrl(url)) : []));
  const inSets: readonly string[] = Object.values(HOST_SETS).flat();
  const own = hosts.filter((host) => !inSets.includes(host) && networkSchema.safeParse({ allow: [host] }).success);
  return [...new Set([...sets, ...own])];
}
