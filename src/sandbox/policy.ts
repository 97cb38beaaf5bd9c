import { basename, isAbsolute, join } from "node:path";
import type { Environment } from "../process/environment.ts";
import { isWithin, type Link, resolveLinks, statOf } from "../process/paths.ts";
import { cachesOf } from "./caches.ts";
import type { Confinement } from "./sandbox.ts";
import { installedPaths } from "./toolchains.ts";

/** One project's paths on this machine, all absolute. */
export interface ProjectPaths {
  /** Our own environment, which says where the user keeps things. */
  env: Environment;
  home: string;
  checkout: string;
  state: string;
  /** The mirror's object folders, which the workspace's `.git` refers to. */
  objects: readonly string[];
  cache: string;
  /** Paths that stay hidden, whatever the settings allow. */
  alwaysHidden: readonly string[];
  allowed: readonly string[];
}

/** `blank` and `hidden` both appear empty. A blank folder is writable, but the writes are discarded. */
export type Access = "blank" | "hidden" | "read" | "write";

export interface Rule {
  /** With no symbolic link in it. */
  path: string;
  access: Access;
}

export interface Policy {
  /** Outermost first: the innermost rule decides. What no rule covers can be read, and not written. */
  rules: readonly Rule[];
  /** The symbolic links that lead to those paths. */
  links: readonly Link[];
}

/** What one kind of sandbox adds to the policy. */
type SystemPaths = Partial<Record<"blank" | "read" | "write", readonly string[]>>;

const PRIVATE_FOLDERS = [
  ...["/home", "/root", "/Users", "/mnt", "/media", "/Volumes", "/tmp", "/var/tmp", "/run"],
  ...["/var/snap/lxd", "/var/lib/lxd", "/var/lib/incus", "/var/run/docker.sock"],
];

/** Variables that can move something private out of HOME. */
const PRIVATE_VARIABLES = [
  ...["TMPDIR", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"],
  ...["SSH_AUTH_SOCK", "GNUPGHOME", "GH_CONFIG_DIR", "NETRC", "DOCKER_CONFIG", "DOCKER_HOST", "KUBECONFIG"],
  ...["AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR"],
  ...["AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
  ...["AZURE_FEDERATED_TOKEN_FILE", "AZURE_CLIENT_CERTIFICATE_PATH"],
  ...["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"],
];

/** HOME is blank already. These stay blank even if `allow_paths` exposes a folder above them. */
const CREDENTIALS = [
  ...[".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".config/gh", ".config/tea"],
  ...[".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".cargo/credentials.toml", ".local/share/keyrings"],
  ...[".claude", ".claude.json", ".codex", ".gemini", ".local/share/opencode", ".local/state/hydraflow"],
  "Library/Keychains",
];

/** Folders with a socket that looks names up. A name can carry data out, so these close with the network. */
export const RESOLVERS: readonly string[] = ["/run/systemd/resolve", "/run/nscd"];
/** So do these, since a database can be told to connect anywhere. */
const DATABASES = ["/run/postgresql", "/run/mysqld", "/run/redis", "/tmp/.s.PGSQL.5432", "/tmp/mysql.sock"];
const SYSTEM_NEEDS = ["/etc/resolv.conf", "/run/current-system"];
const HOME_NEEDS = [".rustup", ".tool-versions"];
const CERTIFICATES = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/** What one program can access. Of two rules for the same path, the later one wins. */
export function policyFor(projectPaths: ProjectPaths, confinement: Confinement, system: SystemPaths = {}): Policy {
  const { argv, env, directory, writable, login, readable = [], loopbackOnly } = confinement;
  const sockets = loopbackOnly?.map(({ socket }) => socket) ?? [];
  const rules = new Map<string, Access>();
  const links = new Map<string, Link>();
  const set = (access: Access, paths: readonly string[]): void => {
    for (const resolved of paths.map(resolveLinks)) {
      if (resolved.real === "/" || !statOf(resolved.real)) continue;
      rules.set(resolved.real, access);
      for (const link of resolved.links) links.set(link.path, link);
    }
  };
  const inHome = (names: readonly string[]): string[] => names.map((name) => join(projectPaths.home, name));
  const alwaysHidden = [projectPaths.state, ...projectPaths.alwaysHidden].map((path) => resolveLinks(path).real);
  const mayExpose = (path: string): boolean =>
    !alwaysHidden.some((hidden) => isWithin(resolveLinks(path).real, hidden));

  set("blank", [
    ...PRIVATE_FOLDERS,
    ...(system.blank ?? []),
    projectPaths.home,
    ...pathsIn(projectPaths.env, PRIVATE_VARIABLES),
    ...inHome(CREDENTIALS),
  ]);
  set("hidden", [projectPaths.checkout]);
  const closed = [...rules.keys()];
  const shared = new Set([...closed, resolveLinks(join(projectPaths.home, ".local")).real]);
  // The bridge to those sockets runs on our own Node.
  const installed = installedPaths(sockets.length > 0 ? [...argv, process.execPath] : argv, env, {
    isHidden: (path) => closed.some((folder) => isWithin(path, folder)) && mayExpose(path),
    isShared: (folder) => shared.has(folder),
  });
  const services = loopbackOnly ? [] : [...RESOLVERS, ...DATABASES];
  const needs = [...SYSTEM_NEEDS, ...services, ...inHome(HOME_NEEDS), ...pathsIn(env, CERTIFICATES)];
  set("read", [...needs, ...(system.read ?? []), ...installed, ...projectPaths.allowed].filter(mayExpose));
  // A program's own package may be somebody's checkout too.
  const dotenvs = installed.map((folder) => join(folder, ".env")).filter((file) => statOf(file)?.isFile());
  set("blank", dotenvs);
  set("write", [...(login?.writable ?? []), ...(system.write ?? [])]);
  // An agent could plant a link among its settings. Follow one out of the login folder only to a file of the same name.
  const isSetting = (path: string): boolean => {
    const { real } = resolveLinks(path);
    return (
      basename(real) === basename(path) ||
      (login?.writable ?? []).some((folder) => isWithin(real, resolveLinks(folder).real))
    );
  };
  set("read", (login?.readOnly ?? []).filter(mayExpose).filter(isSetting));
  set("hidden", alwaysHidden);
  set("read", [...projectPaths.objects, ...readable, ...sockets]);
  set("write", Object.values(cachesOf(projectPaths.cache, confinement)));
  set(writable ? "write" : "read", [directory]);

  const ordered = [...rules].map(([path, access]): Rule => ({ path, access }));
  return { rules: ordered.sort((one, other) => one.path.length - other.path.length), links: [...links.values()] };
}

/** What the rules say of a path. */
export function accessAt(rules: readonly Rule[], path: string): Access {
  return rules.findLast((rule) => isWithin(path, rule.path))?.access ?? "read";
}

export function isOpen(access: Access): boolean {
  return access === "read" || access === "write";
}

function pathsIn(env: Environment, names: readonly string[]): string[] {
  return names.map((name) => (env[name] ?? "").replace(/^unix:\/\//, "")).filter(isAbsolute);
}
