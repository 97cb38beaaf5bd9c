import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import type { MergeMethod } from "./model.ts";

const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** A real bare repository. Its operations are synchronous, so that each request to the API is atomic. */
export function createBareGit(directory: string) {
  function run(args: string[], { input = "", as = "github", env = {} } = {}) {
    const identity = ["-c", `user.name=${as}`, "-c", `user.email=${as}@example.com`];
    const options = { cwd: directory, env: { ...ENV, ...env }, encoding: "utf8", stdio: "pipe" } as const;
    return execFileSync("git", [...identity, ...args], input ? { ...options, input } : options).trim();
  }
  const attempt = (...args: string[]) => spawnSync("git", args, { cwd: directory, env: ENV, encoding: "utf8" });
  mkdirSync(directory, { recursive: true });
  run(["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]);

  function mergedTree(base: string, head: string) {
    const { status, stdout, stderr } = attempt("merge-tree", "--write-tree", base, head);
    if (status !== 0 && status !== 1) throw new Error(`The GitHub stand-in needs git 2.38 or later: ${stderr}`);
    return status === 0 ? stdout.trim() : undefined;
  }

  function rebase(base: string, head: string) {
    const tree = mkdtempSync(join(directory, "rebase-"));
    try {
      run(["worktree", "add", "--quiet", "--detach", tree, head]);
      run(["-C", tree, "rebase", "--quiet", "--force-rebase", base], { as: "rebaser" });
      return run(["-C", tree, "rev-parse", "HEAD"]);
    } catch {
      return undefined;
    } finally {
      rmSync(tree, { recursive: true, force: true });
      run(["worktree", "prune"]);
    }
  }

  return {
    run,
    mergedTree,
    /** Stores the objects of a pack, and moves no ref. */
    unpack: (pack: Buffer) =>
      void execFileSync("git", ["unpack-objects", "-q"], { cwd: directory, env: ENV, input: pack }),
    contains: (commit: string, ancestor: string) =>
      attempt("merge-base", "--is-ancestor", ancestor, commit).status === 0,
    resolve: (name: string) =>
      attempt("rev-parse", "--verify", "--quiet", `${name}^{commit}`).stdout.trim() || undefined,

    /** Those that `head` has and `base` lacks, oldest first. */
    commitsBetween: (base: string, head: string) =>
      run(["rev-list", "--reverse", `${base}..${head}`])
        .split("\n")
        .filter(Boolean),
    messagesBetween: (base: string, head: string) => run(["log", "--format=%B", `${base}..${head}`]),
    setRef: (ref: string, commit: string | undefined) =>
      void run(["update-ref", ...(commit ? [ref, commit] : ["-d", ref])]),

    branches(): Map<string, string> {
      const lines = run(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"]);
      return new Map(lines ? lines.split("\n").map((line) => line.split(" ") as [string, string]) : []);
    },

    commit(parent: string | undefined, files: Record<string, string>, as: string) {
      const env = { GIT_INDEX_FILE: join(directory, "scratch-index") };
      run(["read-tree", parent ?? "--empty"], { env });
      for (const [path, input] of Object.entries(files)) {
        const blob = run(["hash-object", "-w", "--stdin"], { input });
        run(["update-index", "--add", "--cacheinfo", "100644", blob, path], { env });
      }
      const parents = parent ? ["-p", parent] : [];
      return run(["commit-tree", run(["write-tree"], { env }), ...parents, "-m", "Change files"], { as });
    },

    /** The new tip of the base, or nothing where there is a conflict. */
    merge(base: string, head: string, method: MergeMethod, message: string, as: string) {
      if (method === "rebase") return rebase(base, head);
      const tree = mergedTree(base, head);
      const parents = method === "merge" ? ["-p", base, "-p", head] : ["-p", base];
      return tree && run(["commit-tree", tree, ...parents], { input: message, as });
    },

    /** Answers one request of git's HTTP protocol. A push to one of the `locked` refs is refused. */
    async serve(request: Request, path: string, login: string, locked: string[]) {
      const config = locked.flatMap((ref) => ["-c", `receive.hideRefs=${ref}`]);
      const { stdout } = await execa("git", [...config, "http-backend"], {
        input: new Uint8Array(await request.arrayBuffer()),
        encoding: "buffer",
        stripFinalNewline: false,
        extendEnv: false,
        reject: false,
        env: {
          ...ENV,
          GIT_PROJECT_ROOT: directory,
          GIT_HTTP_EXPORT_ALL: "1",
          PATH_INFO: path,
          REMOTE_USER: login,
          REQUEST_METHOD: request.method,
          QUERY_STRING: new URL(request.url).search.slice(1),
          CONTENT_TYPE: request.headers.get("content-type") ?? "",
          HTTP_CONTENT_ENCODING: request.headers.get("content-encoding") ?? "",
          GIT_PROTOCOL: request.headers.get("git-protocol") ?? "",
        },
      });
      const output = Buffer.from(stdout);
      const end = output.indexOf("\r\n\r\n");
      const lines = output.subarray(0, end).toString().split("\r\n");
      const headers = new Headers(lines.map((line) => line.split(": ") as [string, string]));
      const status = Number.parseInt(headers.get("status") ?? "200", 10);
      return new Response(output.subarray(end + 4), { status, headers });
    },
  };
}

export type HostedGit = ReturnType<typeof createBareGit>;
