import { basename, isAbsolute, join } from "node:path";
import type { Environment } from "../process/environment.ts";
import { isWithin, type Link, statOf, trace } from "../process/paths.ts";
import { cachesOf } from "./caches.ts";
import type { Confinement } from "./sandbox.ts";
import { installedPaths } from "./toolchains.ts";

/** One project's places on this machine. All paths are absolute. */
export interface Site {
  /** Our own environment, which says where the user keeps things. */
  env: Environment;
  home: string;
  checkout: string;
  state: string;
  /** The mirror's folders of objects, which the workspace's `.git` borrows. */
  objects: readonly string[];
  cache: string;
  /** What no setting can let back in. */
  sealed: readonly string[];
  allowed: readonly string[];
}

/** `blank` and `hidden` both show nothing of what is there. A blank folder takes writes, and forgets them. */
export type Access = "blank" | "hidden" | "read" | "write";

export interface Rule {
  /** With no symbolic link in it. */
  path: string;
  access: Access;
}

export interface Policy {
  /** Outermost first: the innermost rule decides. What no rule covers can be read, and not written. */
  rules: readonly Rule[];
  /** The links by which those paths are known. */
  links: readonly Link[];
}

const PRIVATE_FOLDERS = [
  ...["/home", "/root", "/Users", "/mnt", "/media", "/Volumes", "/tmp", "/var/tmp", "/run"],
  ...["/var/snap/lxd", "/var/lib/lxd", "/var/lib/incus", "/var/run/docker.sock"],
];

/** Variables that can move something private out of HOME. */
const PRIVATE_VARIABLES = [
  ...["TMPDIR", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"],
  ...["SSH_AUTH_SOCK", "GNUPGHOME", "GH_CONFIG_DIR", "NETRC", "DOCKER_CONFIG", "DOCKER_HOST", "KUBECONFIG"],
  ...["AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR"],
  ...["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"],
];

/** HOME is blank already. These stay so when a folder above them is let back in. */
const CREDENTIALS = [
  ...[".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".config/gh", ".config/tea"],
  ...[".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".cargo/credentials.toml", ".local/share/keyrings"],
  ...[".claude", ".claude.json", ".codex", ".gemini", ".local/share/opencode", ".local/state/hydraflow"],
];

const SYSTEM_NEEDS = [
  ...["/etc/resolv.conf", "/run/systemd/resolve", "/run/nscd", "/run/current-system"],
  ...["/run/postgresql", "/run/mysqld", "/run/redis", "/tmp/.s.PGSQL.5432", "/tmp/mysql.sock"],
];
const HOME_NEEDS = [".rustup", ".tool-versions"];
const CERTIFICATES = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/** What one program sees of the machine. Of two rules for the same path, the later one stands. */
export function policyFor(site: Site, confinement: Confinement): Policy {
  const { argv, env, directory, writable, login, readable = [] } = confinement;
  const rules = new Map<string, Access>();
  const links = new Map<string, Link>();
  const set = (access: Access, paths: readonly string[]): void => {
    for (const traced of paths.map(trace)) {
      if (traced.real === "/" || !statOf(traced.real)) continue;
      rules.set(traced.real, access);
      for (const link of traced.links) links.set(link.path, link);
    }
  };
  const inHome = (names: readonly string[]): string[] => names.map((name) => join(site.home, name));
  const sealed = [site.state, ...site.sealed].map((path) => trace(path).real);
  const isOpenable = (path: string): boolean => !sealed.some((seal) => isWithin(trace(path).real, seal));

  set("blank", [...PRIVATE_FOLDERS, site.home, ...pathsIn(site.env, PRIVATE_VARIABLES), ...inHome(CREDENTIALS)]);
  set("hidden", [site.checkout]);
  const closed = [...rules.keys()];
  const shared = new Set([...closed, trace(join(site.home, ".local")).real]);
  const installed = installedPaths(argv, env, {
    isHidden: (path) => closed.some((folder) => isWithin(path, folder)) && isOpenable(path),
    isShared: (folder) => shared.has(folder),
  });
  const needs = [...SYSTEM_NEEDS, ...inHome(HOME_NEEDS), ...pathsIn(env, CERTIFICATES)];
  set("read", [...needs, ...installed, ...site.allowed].filter(isOpenable));
  // A program's own package may be somebody's checkout too.
  const dotenvs = installed.map((folder) => join(folder, ".env")).filter((file) => statOf(file)?.isFile());
  set("blank", dotenvs);
  set("write", login?.writable ?? []);
  // An agent could plant a link among its settings, so one is followed out of the login only to a file of its own name.
  const isSetting = (path: string): boolean => {
    const { real } = trace(path);
    return (
      basename(real) === basename(path) || (login?.writable ?? []).some((folder) => isWithin(real, trace(folder).real))
    );
  };
  set("read", (login?.readOnly ?? []).filter(isOpenable).filter(isSetting));
  set("hidden", sealed);
  set("read", [...site.objects, ...readable]);
  set("write", Object.values(cachesOf(site.cache, confinement)));
  set(writable ? "write" : "read", [directory]);

  const ordered = [...rules].map(([path, access]): Rule => ({ path, access }));
  return { rules: ordered.sort((one, other) => one.path.length - other.path.length), links: [...links.values()] };
}

/** What the rules say of a path. */
export function accessAt(rules: readonly Rule[], path: string): Access {
  return rules.findLast((rule) => isWithin(path, rule.path))?.access ?? "read";
}

function pathsIn(env: Environment, names: readonly string[]): string[] {
  return names.map((name) => (env[name] ?? "").replace(/^unix:\/\//, "")).filter(isAbsolute);
}
