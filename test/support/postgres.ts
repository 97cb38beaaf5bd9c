import { chownSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import pg from "pg";
import { fastFolder } from "./fast-folder.ts";
import { findProgram, POSTGRES } from "./programs.ts";
import { sparePort } from "./spare-port.ts";

export const postgresMissing = findProgram(POSTGRES) === undefined;

export type PostgresServer = Awaited<ReturnType<typeof startPostgres>>;

const USER = "hydraflow";
const PASSWORD = "invented-database-password";
const NOBODY = 65534;

/** A real server on a loopback port, with its data in a scratch folder. It does not need Vitest. */
export async function startPostgres() {
  const found = findProgram(POSTGRES);
  if (!found) throw new Error("postgres is not installed");
  const bin = dirname(realpathSync(found));
  const folder = mkdtempSync(join(fastFolder(), "hydraflow-postgres-"));
  const data = join(folder, "data");
  // Postgres refuses to run as root.
  const asRoot = process.getuid?.() === 0;
  if (asRoot) chownSync(folder, NOBODY, NOBODY);
  const options = { cwd: folder, extendEnv: false, env: { LC_ALL: "C" }, ...(asRoot && { uid: NOBODY, gid: NOBODY }) };
  const port = await sparePort();
  const urlOf = (database: string) => `postgres://${USER}:${PASSWORD}@127.0.0.1:${port}/${database}`;

  async function launch() {
    const settings = [
      "listen_addresses=127.0.0.1",
      "unix_socket_directories=",
      "fsync=off",
      "max_connections=300",
      "jit=off",
      "autovacuum=off",
    ];
    const args = ["-D", data, "-p", String(port), ...settings.flatMap((setting) => ["-c", setting])];
    const child = execa(join(bin, "postgres"), args, { ...options, reject: false, forceKillAfterDelay: false });
    const end = async () => {
      // SIGINT is the fast shutdown: it cuts off the clients in place of waiting for them.
      child.kill("SIGINT");
      await child;
    };
    for (const deadline = Date.now() + 60_000; ; await sleep(50)) {
      try {
        await query(urlOf("postgres"), "select 1");
        return end;
      } catch (cause) {
        if (child.exitCode === null && Date.now() < deadline) continue;
        await end();
        throw new Error(`Postgres did not start: ${(await child).stderr}`, { cause });
      }
    }
  }

  let end = async () => {};
  async function stop() {
    await end();
    rmSync(folder, { recursive: true, force: true });
  }
  try {
    writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
    // SCRAM is slow by design, and the tests open thousands of connections.
    const init = ["-D", data, "-U", USER, "--pwfile=password", "--auth=md5", "--encoding=UTF8", "--no-sync"];
    await execa(join(bin, "initdb"), init, options);
    end = await launch();
  } catch (error) {
    await stop();
    throw error;
  }

  let databases = 0;
  return {
    /** The URL of an empty database. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(urlOf("postgres"), `create database ${name}`);
      return urlOf(name);
    },
    /** Cuts off every client, refuses connections for `downMs`, and comes back on the same port. */
    async restart(downMs = 0) {
      await end();
      await sleep(downMs);
      end = await launch();
    },
    stop,
  };
}

/** Runs SQL on a connection of its own, and returns the rows. */
export async function query(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client({ connectionString: url }).on("error", () => {});
  try {
    await client.connect();
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}
