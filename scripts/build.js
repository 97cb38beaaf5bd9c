import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";

async function succeeds(...args) {
  // Under NODE_ENV=test or development, Vite would bundle React's slow debugging build.
  const env = { ...process.env, NODE_ENV: "production" };
  const [status] = await once(spawn(process.execPath, args, { env, stdio: ["ignore", 2, 2] }), "exit");
  return status === 0;
}

const built = await Promise.all([
  succeeds("node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"),
  succeeds("node_modules/vite/bin/vite.js", "build", "web"),
]);
if (built.includes(false)) process.exit(1);

chmodSync("dist/cli/main.js", 0o755);
