import { chmodSync, mkdtempSync, readFileSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";

const MEMORY = "/dev/shm";
const ROOM_BYTES = 4 * 2 ** 30;

/**
 * Where to make repositories and databases: in memory if the global setup found room, since they are many small files.
 * A sandbox has a /dev of its own, so what it must see, or must be shown not to see, goes in `tmpdir()`.
 */
export const fastFolder = () => process.env.TEST_FAST_FOLDER ?? tmpdir();

/** Makes that folder for this process and those that it starts. Returns a function that deletes it. */
export function makeFastFolder() {
  if (!hasRoomInMemory()) return () => {};
  const folder = mkdtempSync(`${MEMORY}/hydraflow-`);
  // Gitea and Postgres may run as another user.
  chmodSync(folder, 0o1777);
  process.env.TEST_FAST_FOLDER = folder;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

function hasRoomInMemory() {
  if (process.platform !== "linux") return false;
  const options = readFileSync("/proc/mounts", "utf8")
    .match(/(?<= \/dev\/shm tmpfs )\S+/g)
    ?.at(-1);
  if (!options?.startsWith("rw") || options.includes("noexec")) return false;
  const { bavail, bsize } = statfsSync(MEMORY);
  return bavail * bsize >= ROOM_BYTES;
}
