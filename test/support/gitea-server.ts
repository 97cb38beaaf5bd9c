import { randomBytes } from "node:crypto";
import { chmodSync, chownSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { fastFolder } from "./fast-folder.ts";
import { grantToken, redirectUri } from "./gitea-oauth.ts";
import { findProgram, GITEA } from "./programs.ts";
import { sparePort } from "./spare-port.ts";

const NOBODY = 65534;
export type Login = "maintainer" | "pipeline" | "outsider";
export type GiteaServer = ReturnType<typeof connectGitea>;

const SCOPES: Record<Login, string[]> = {
  maintainer: ["all"],
  // The least that docs/gitea.md asks for.
  pipeline: ["write:repository", "write:issue", "read:user"],
  outsider: ["all"],
};
const LOGINS = Object.keys(SCOPES) as Login[];

/** All that another process needs to use a running server. */
export interface GiteaAddress {
  url: string;
  folder: string;
  password: string;
  /** Personal tokens, as users have. */
  tokens: Record<Login, string>;
  /** OAuth tokens with the same scopes, which Gitea checks far more quickly. */
  quickTokens: Record<Login, string>;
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
[git.config]
core.hooksPath = ${folder}/hooks
core.fsync = none
receive.autogc = false
maintenance.auto = false
fetch.writeCommitGraph = false
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
ACCESS_TOKEN_EXPIRATION_TIME = 604800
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

/**
 * Gitea's own hooks start its large program three times for each push. These leave out the starts that do nothing:
 * those for its internal pushes, and `update`, which only keeps people from writing `refs/pull`.
 */
function writeHooks(folder: string, program: string, config: string) {
  mkdirSync(join(folder, "hooks"));
  for (const name of ["pre-receive", "post-receive"]) {
    const call = `GOGC=off exec "${program}" hook --config="${config}" ${name}`;
    writeFileSync(join(folder, "hooks", name), `#!/bin/sh\n[ "$GITEA_INTERNAL_PUSH" = true ] || ${call}\n`, {
      mode: 0o755,
    });
  }
}

export function connectGitea({ url, folder, password, tokens, quickTokens }: GiteaAddress) {
  async function send(authorization: string, method: string, path: string, body?: object) {
    const content =
      body instanceof FormData ? body : body && new Blob([JSON.stringify(body)], { type: "application/json" });
    const response = await fetch(`${url}/api/v1${path}`, { method, headers: { authorization }, body: content });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text === "" ? undefined : JSON.parse(text);
  }
  async function createToken(login: Login, scopes: string[]): Promise<string> {
    const name = randomBytes(6).toString("hex");
    return (await send(`Basic ${btoa(`${login}:${password}`)}`, "POST", `/users/${login}/tokens`, { name, scopes }))
      .sha1;
  }
  const createApp = () =>
    send(`token ${tokens.maintainer}`, "POST", "/user/applications/oauth2", {
      name: "tests",
      redirect_uris: [redirectUri(url)],
      confidential_client: true,
    });
  const api = (login: Login, method: string, path: string, body?: object) =>
    send(`token ${quickTokens[login]}`, method, path, body);
  return { url, folder, tokens, quickTokens, api, createToken, createApp };
}

/** A real Gitea on loopback, offline, with three accounts that are not site admins. It needs no test runner. */
export async function startGitea() {
  const found = findProgram(GITEA);
  if (!found) throw new Error("Gitea is missing. Put gitea on PATH, or let `npm test` fetch it with micromamba.");
  const folder = mkdtempSync(join(fastFolder(), "hydraflow-gitea-"));
  const port = await sparePort();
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
  writeHooks(folder, program, config);
  // With more threads or less memory, Go spends much of its time spinning and collecting.
  const env = { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder, GOMAXPROCS: "1", GOGC: "400" };
  const gitea = (...args: string[]) =>
    execa(program, [...args, "--config", config], { ...user, cwd: folder, env, extendEnv: false, stdin: "ignore" });

  const password = randomBytes(12).toString("hex");
  const address = { url: `http://127.0.0.1:${port}`, folder, password, tokens: {}, quickTokens: {} } as GiteaAddress;
  const server = connectGitea(address);

  let web: ReturnType<typeof gitea> | undefined;
  async function stop() {
    web?.kill("SIGKILL");
    await web?.catch(() => undefined);
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }

  try {
    await gitea("migrate");
    for (const login of LOGINS) {
      const account = ["--username", login, "--email", `${login}@example.com`, "--password", password];
      await gitea("admin", "user", "create", ...account, "--must-change-password=false");
    }
    web = gitea("web");
    const ended = web.then(() => Promise.reject(new Error("Gitea ended before it answered.")));
    ended.catch(() => undefined);
    const answers = async () => (await fetch(`${server.url}/api/healthz`).catch(() => undefined))?.ok;
    while (!(await answers())) await Promise.race([ended, sleep(100)]);
    for (const login of LOGINS) address.tokens[login] = await server.createToken(login, SCOPES[login]);
    const app = await server.createApp();
    for (const login of LOGINS) {
      address.quickTokens[login] = await grantToken(server.url, app, login, password, SCOPES[login]);
    }
    return { ...server, address, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
