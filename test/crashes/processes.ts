import { readdirSync, readFileSync } from "node:fs";

function readProc(path: string) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

export function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended by itself.
  }
}

/** Freezes the process and all below it before it kills any, so that none outlives another to tidy up. */
export function cutPower(root: number, home: string) {
  const frozen = [root];
  for (const pid of frozen) {
    signal(pid, "SIGSTOP");
    frozen.push(...readProc(`${pid}/task/${pid}/children`).split(" ").filter(Boolean).map(Number));
  }
  for (const pid of frozen) signal(pid, "SIGKILL");
  // Those whose parent had already ended.
  for (const { pid } of processesOf(home)) signal(pid, "SIGKILL");
}

/** The live processes with this `HOME`, which all that the product starts inherits. */
export function processesOf(home: string) {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && readProc(`${name}/environ`).split("\0").includes(`HOME=${home}`))
    .map((name) => ({ pid: Number(name), command: readProc(`${name}/cmdline`).replaceAll("\0", " ") }));
}
