import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, chownSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { findProgram, GITEA } from "./programs.ts";

const NOBODY = 65534;
export type Login = "maintainer" | "pipeline" | "outsider";
export type GiteaServer = Awaited<ReturnType<typeof startGitea>>;

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

const configuration = (folder: string, port: number) => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[repository]
ROOT = ${folder}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; Small pages, so that a reader which stops at the first is found out.
MAX_RESPONSE_ITEMS = 10
DEFAULT_PAGING_NUM = 10
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Error
`;

/** A real Gitea on loopback, offline, with three accounts that are not site admins. It needs no test runner. */
export async function startGitea() {
  const found = findProgram(GITEA);
  if (!found) throw new Error("Gitea is missing. Put gitea on PATH, or let `npm test` fetch it with micromamba.");
  const folder = mkdtempSync(join(tmpdir(), "hydraflow-gitea-"));
  const port = await freePort();
  const config = join(folder, "app.ini");
  writeFileSync(config, configuration(folder, port));
  mkdirSync(join(folder, "repositories"));

  // Gitea refuses to run as root, and `nobody` may be unable to reach the folder where it is installed.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const program = user ? join(folder, "gitea") : found;
  if (user) {
    copyFileSync(found, program);
    chmodSync(program, 0o755);
    for (const path of [folder, config, join(folder, "repositories")]) chownSync(path, NOBODY, NOBODY);
  }
  const env = { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder };
  const gitea = (...args: string[]) =>
    execa(program, [...args, "--config", config], { ...user, cwd: folder, env, extendEnv: false, stdin: "ignore" });

  const password = randomBytes(12).toString("hex");
  const url = `http://127.0.0.1:${port}`;
  async function send(authorization: string, method: string, path: string, body?: object) {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text === "" ? undefined : JSON.parse(text);
  }
  async function createToken(login: Login, scopes: string[]): Promise<string> {
    const name = randomBytes(6).toString("hex");
    return (await send(`Basic ${btoa(`${login}:${password}`)}`, "POST", `/users/${login}/tokens`, { name, scopes }))
      .sha1;
  }

  let web: ReturnType<typeof gitea> | undefined;
  async function stop() {
    web?.kill("SIGKILL");
    await web?.catch(() => undefined);
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }

  try {
    await gitea("migrate");
    for (const login of ["maintainer", "pipeline", "outsider"]) {
      const account = ["--username", login, "--email", `${login}@example.com`, "--password", password];
      await gitea("admin", "user", "create", ...account, "--must-change-password=false");
    }
    web = gitea("web");
    const ended = web.then(() => Promise.reject(new Error("Gitea ended before it answered.")));
    ended.catch(() => undefined);
    while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) await Promise.race([ended, sleep(100)]);
    const tokens = {
      maintainer: await createToken("maintainer", ["all"]),
      outsider: await createToken("outsider", ["all"]),
      // The least that docs/gitea.md asks for.
      pipeline: await createToken("pipeline", ["write:repository", "write:issue", "read:user"]),
    };
    const api = (login: Login, method: string, path: string, body?: object) =>
      send(`token ${tokens[login]}`, method, path, body);
    return { url, folder, tokens, api, createToken, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
