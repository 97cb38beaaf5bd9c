// Turns all that a site stores into text that names no machine, and back.
import { isUtf8 } from "node:buffer";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fromPlaceholders, stateFolder, toPlaceholders } from "./placeholders.ts";
import type { Site } from "./site.ts";
import { dumpDatabase, loadDatabase } from "./sql-dump.ts";

type Files = Record<string, string | { base64: string }>;

/** These are in the SQL dump or an export. */
const KEPT_ELSEWHERE = /\/hydraflow\.db[^/]*$|\/(shop\/\.git|mirror\.git)\/(objects\/|refs\/|packed-refs$)/;
/** An export holds only what a ref reaches, so commits that have none are lent one. */
const LENT = "refs/unreachable/";

/** JSON with one entry to a line. */
export function jsonLines(entries: object): string {
  const lines = Object.entries(entries).map(([key, value]) => `${JSON.stringify(key)}: ${JSON.stringify(value)}`);
  return `{\n${lines.join(",\n")}\n}\n`;
}

function repositoriesOf(site: Site) {
  const state = stateFolder(site);
  const [mirror = ""] = readdirSync(state)
    .map((name) => join(state, name, "mirror.git"))
    .filter(existsSync);
  const github = site.github && { github: site.github.state.git.run(["rev-parse", "--absolute-git-dir"]) };
  return Object.entries({ checkout: join(site.checkout, ".git"), mirror, ...github });
}

function readFiles(site: Site): Files {
  const paths = [site.checkout, stateFolder(site)]
    .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((path) => join(root, path)))
    .filter((path) => statSync(path).isFile() && !KEPT_ELSEWHERE.test(path));
  const contentOf = (bytes: Buffer) =>
    isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : { base64: bytes.toString("base64") };
  return Object.fromEntries(paths.sort().map((path) => [path, contentOf(readFileSync(path))]));
}

/** The site is of no further use afterwards. */
export function saveSnapshot(site: Site, to: string) {
  const save = (name: string, text: string) => writeFileSync(join(to, name), toPlaceholders(site, text));
  mkdirSync(to, { recursive: true });
  save("files.json", jsonLines(readFiles(site)));
  save("database.sql", dumpDatabase(join(stateFolder(site), "hydraflow.db")));
  for (const [name, gitDir] of repositoriesOf(site)) {
    const git = (...args: string[]) => site.git(["--git-dir", gitDir, ...args]);
    for (const [, commit = ""] of git("fsck", "--no-reflogs").matchAll(/^dangling commit (\w+)/gm)) {
      git("update-ref", LENT + commit, commit);
    }
    writeFileSync(join(to, `${name}.fast-export`), git("fast-export", "--all"));
  }
  if (!site.github) return;
  const { issues, labels, site: server } = site.github.state;
  save("github.json", jsonLines({ nextId: server.nextId(), labels, issues }));
}

/** Fills a new site. */
export function restoreSnapshot(site: Site, from: string) {
  const read = (name: string) => fromPlaceholders(site, readFileSync(join(from, name), "utf8"));
  for (const [path, content] of Object.entries<Files[string]>(JSON.parse(read("files.json")))) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : Buffer.from(content.base64, "base64"));
  }
  loadDatabase(join(stateFolder(site), "hydraflow.db"), read("database.sql"));
  for (const [name, gitDir] of repositoriesOf(site)) {
    const git = (args: string[], input?: string) => site.git(["--git-dir", gitDir, ...args], input);
    for (const folder of ["objects", "refs"]) mkdirSync(join(gitDir, folder), { recursive: true });
    git(["fast-import", "--quiet", "--force"], readFileSync(join(from, `${name}.fast-export`), "utf8"));
    git(["update-ref", "--stdin"], git(["for-each-ref", "--format=delete %(refname)", LENT]));
  }
  if (!site.github) return;

  const { state } = site.github;
  const { nextId, labels, issues }: Pick<typeof state, "labels" | "issues"> & { nextId: number } = JSON.parse(
    read("github.json"),
  );
  while (state.site.nextId() < nextId);
  state.labels.push(...labels);
  // The stand-in tells labels apart by identity.
  const own = (issue: (typeof issues)[number]) => issue.labels.flatMap(({ name }) => state.findLabel(name) ?? []);
  state.issues.push(...issues.map((issue) => ({ blockedBy: [], ...issue, labels: own(issue) })));
  state.branches = state.git.branches();
}
