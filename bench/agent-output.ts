import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import type { Scenario } from "./scenario.ts";

const BIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const GIGABYTE = 2 ** 30;
const ANSWER = { verdict: "park", clarity_score: 1, needs_discovery: false, reason: "Heard to the end." };
const SHAPES = {
  "lines of 100 characters": `yes ${"x".repeat(99)} | head -c ${GIGABYTE}`,
  "one line": `head -c ${GIGABYTE} /dev/zero | tr '\\0' x`,
};

/** The peak resident memory, in megabytes, of a run in which the agent prints this and then answers. */
async function peakWith(print: string) {
  const folder = mkdtempSync(join(tmpdir(), "hydraflow-bench-"));
  try {
    const [cwd, peak, reporter] = [join(folder, "repo"), join(folder, "peak"), join(folder, "report.cjs")];
    const env = { PATH: process.env.PATH, HOME: folder, HYDRAFLOW_HOME: join(folder, "state") };
    const run = execa({ cwd, env, extendEnv: false, stdin: "ignore" });
    const command = ["sh", "-c", `${print}; echo; echo '${JSON.stringify({ answer: ANSWER })}'`];
    mkdirSync(cwd);
    writeFileSync(join(cwd, "hydraflow.yaml"), JSON.stringify({ agent: { kind: "command", command }, sandbox: "off" }));
    const report = `require("fs").writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS))`;
    writeFileSync(reporter, `process.on("exit", () => ${report});`);
    await run`git init --quiet`;
    await run`git -c user.name=maintainer -c user.email=maintainer@example.com commit --allow-empty --message Start`;
    await run`${process.execPath} ${BIN} issue new --title ${"Say a lot"}`;
    await run`${process.execPath} --require ${reporter} ${BIN} run --until-idle --no-dashboard`;
    const { stdout } = await run`${process.execPath} ${BIN} issue show 1`;
    if (!stdout.includes(ANSWER.reason) || !existsSync(peak)) throw new Error(`The answer did not arrive:\n${stdout}`);
    return Math.round(Number(readFileSync(peak, "utf8")) / 1024);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const agentOutput: Scenario = {
  name: "agent-output",
  about: "An agent that prints 1 GB before it answers",
  async run() {
    const quiet = await peakWith("true");
    const added = [];
    for (const [shape, print] of Object.entries(SHAPES)) {
      added.push({ what: `MB added by ${shape}`, value: (await peakWith(print)) - quiet, atMost: 50 });
    }
    return [{ what: "MB at the peak with a quiet agent", value: quiet }, ...added];
  },
};
