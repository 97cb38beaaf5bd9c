import { foldersAbove, isWithin } from "../process/paths.ts";
import { type Access, accessAt, isOpen, type Policy } from "./policy.ts";

// Seatbelt's language. Of the clauses for one operation, the last that matches decides. But a clause for one operation
// beats any for its family (`file-write*`), wherever it stands. Paths are matched after links are followed.

interface ProfileOptions {
  /** Whether the network is closed but for loopback. */
  closed: boolean;
  /** The user's own folder for temporary files, under /var/folders. */
  temp: string;
  /** Folders whose parents can be listed. Bun and esbuild fail unless they can open each. */
  listed: readonly string[];
  /** Paths that may be made and removed, though the folder that holds them is closed. */
  creatable: readonly string[];
}

const READ = "file-read* file-test-existence";
const SYSTEM_TEMP = "/private/tmp";
const START = ["(version 1)", "(allow default)"];

/** Each has a program outside the sandbox do the work: `open`, `osascript`, `launchctl`, `defaults write`. */
const NO_ERRANDS = "(deny lsopen appleevent-send job-creation user-preference-write)";

/**
 * The system services that stay reachable when the network is closed. Many others look names up or fetch addresses for
 * whoever asks, such as com.apple.dnssd.service and com.apple.nsurlsessiond.
 */
const SERVICES = [
  ...["system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper"], // Users and their folders.
  ...["trustd", "trustd.agent", "SecurityServer", "securityd.xpc"], // Certificates, and keychains that can be read.
  ...["logd", "system.logger", "system.notification_center", "cfprefsd.agent", "cfprefsd.daemon"],
  ...["SystemConfiguration.configd", "FSEvents", "sysmond", "PowerManagement.control", "fonts", "FontObjectsServer"],
  ...["lsd.mapdb", "coreservices.launchservicesd"], // These find applications. Opening one is `lsopen`.
].map((name) => `com.apple.${name}`);

const LOOPBACK_ONLY = [
  // Binding is left open, since "localhost" does not match a dual-stack socket's ::ffff:127.0.0.1.
  "(deny network-outbound)",
  '(allow network-outbound (remote ip "localhost:*"))',
  "(deny mach-lookup)",
  `(allow mach-lookup ${SERVICES.map((name) => filter("global-name", name)).join(" ")})`,
  // A test's Chromium finds its own child processes this way.
  `(allow mach-lookup ${filter("global-name-regex", "\\.MachPortRendezvousServer\\.")})`,
];
const NO_RESOLVER = '(deny network-outbound (remote unix-socket (subpath "/private/var/run/mDNSResponder")))';

/** The profile of an agent or a command. */
export function profileFor(policy: Policy, { closed, temp, listed, creatable }: ProfileOptions): string {
  const shared = sharedNames(temp);
  return [
    ...START,
    NO_ERRANDS,
    "(deny signal) (allow signal (target same-sandbox))",
    '(deny file-write*) (allow file-write* (subpath "/dev"))',
    ...(closed ? LOOPBACK_ONLY : []),
    ...policy.rules.flatMap(({ path, access }) => [
      clause(access, filter("subpath", path)),
      // Here, so that the rules for what lies deeper still hold.
      ...(access === "blank" ? shared.filter(({ folder }) => folder === path) : []).map(({ pattern }) =>
        clause("write", filter("path-regex", `^${escapeRegex(path)}/${pattern}`)),
      ),
    ]),
    ...creatable.map((path) => clause("write", filter("subpath", path))),
    ...waysIn(policy, temp, listed),
    // bash asks whether it may write the folder. This lets no file be made there.
    ...forEach("allow file-write-data", [SYSTEM_TEMP]),
    ...pins(policy, temp),
    ...(closed ? [NO_RESOLVER] : []),
  ].join("\n");
}

/** The profile of an MCP server, which keeps the user's files and Unix sockets. */
export function networkProfile(): string {
  const sockets = '(allow network-outbound (remote unix-socket (path-regex "^/")))';
  return [...START, NO_ERRANDS, ...LOOPBACK_ONLY, sockets, NO_RESOLVER].join("\n");
}

/** What programs make in the system's temporary folders, whatever TMPDIR says. */
function sharedNames(temp: string): { folder: string; pattern: string }[] {
  return [
    // `mktemp` and `mktemp -t NAME`. The language has no counted repeats.
    { folder: temp, pattern: `[^/.]+(\\.X+)?\\.${"[0-9A-Za-z]".repeat(8)}+(/.*)?$` },
    // Claude Code notes its shell's folder here after each command.
    { folder: SYSTEM_TEMP, pattern: "claude-[0-9a-f]+-cwd$" },
    // The here-documents of the system's bash, which is also its sh.
    { folder: SYSTEM_TEMP, pattern: "sh-thd[-.0-9A-Za-z]+$" },
  ];
}

/** A closed path is said not to exist, as on Linux. The usual EPERM is fatal to git and to many other tools. */
function clause(access: Access, where: string): string {
  return [
    isOpen(access) ? `(allow ${READ} ${where})` : `(deny ${READ} ${where} (with errno ENOENT))`,
    `(${access === "write" ? "allow" : "deny"} file-write* ${where})`,
    `(${isOpen(access) ? "allow" : "deny"} network-outbound (remote unix-socket ${where}))`,
  ].join(" ");
}

/** The closed folders and links on the way to what is open must be seen to exist. */
function waysIn({ rules, links }: Policy, temp: string, listed: readonly string[]): string[] {
  const isClosed = (path: string): boolean => !isOpen(accessAt(rules, path));
  const ends = [
    ...rules.filter(({ path, access }) => isOpen(access) || path === temp).map(({ path }) => path),
    ...links.map(({ path }) => path),
  ];
  const passed = ends.flatMap((path) => [path, ...foldersAbove(path)]);
  return [
    ...forEach("allow file-read-metadata file-test-existence", passed.filter(isClosed)),
    ...forEach(`allow ${READ}`, listed.flatMap(foldersAbove).filter(isClosed)),
  ];
}

/** Rules go by path, so a program could move a folder from under its rule, change it, and move it back. */
function pins({ rules }: Policy, temp: string): string[] {
  const paths = rules.flatMap(({ path }) => [path, ...foldersAbove(path)]);
  const movable = paths.filter((path) => accessAt(rules, path) === "write" || isWithin(path, temp));
  return forEach("deny file-write-unlink", movable);
}

/** A clause with no filter would apply to every path, so there is none for an empty list. */
function forEach(action: string, paths: readonly string[]): string[] {
  return [...new Set(paths)].map((path) => `(${action} ${filter("literal", path)})`);
}

function filter(kind: string, text: string): string {
  return `(${kind} "${text.replace(/["\\]/g, "\\$&")}")`;
}

function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
