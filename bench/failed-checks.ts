import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type LocalRig, withLocalForge } from "./local-rig.ts";
import type { Scenario } from "./scenario.ts";

const FLAKY_ISSUES = 50;

/** Files the issues, works until nothing moves, and counts what that took. */
async function work(rig: LocalRig, issues: number) {
  if (issues > 0) await rig.file(issues);
  await rig.cli("run", "--until-idle");
  return rig.tally();
}

async function listen(onRequest: () => void) {
  const server = createServer((_request, response) => response.end(onRequest));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, close: () => once(server.close(), "close") };
}

export const redBase: Scenario = {
  name: "red-base",
  about: "12 issues on a base that fails check_command, which is then mended",
  async run() {
    let notices = 0;
    const hook = await listen(() => void notices++);
    const settings = { check_command: "test -f mended.txt", notify_url: `http://127.0.0.1:${hook.port}/` };
    return withLocalForge({ settings }, async (rig) => {
      const red = await work(rig, 12);
      await rig.commit("mended.txt", "Yes.\n");
      const mended = await work(rig, 0);
      return [
        { what: "implement runs", value: mended.runs, atMost: 12 },
        { what: "notices", value: notices, atMost: 1 },
        { what: "items in the inbox while it is red", value: red.people, atMost: 1 },
        { what: "issues unmerged once it is mended", value: mended.unmerged, atMost: 0 },
      ];
    }).finally(hook.close);
  },
};

export const sharedPort: Scenario = {
  name: "shared-port",
  about: "8 sound changes whose tests bind one port for a second",
  async run() {
    const { port, close } = await listen(() => {});
    await close();
    const test = `const s = require("net").createServer().listen(${port}, "127.0.0.1", () => setTimeout(() => s.close(), 1000))`;
    const settings = { check_command: `"${process.execPath}" -e '${test}'` };
    const { runs, people, unmerged } = await withLocalForge({ settings }, (rig) => work(rig, 8));
    return [
      { what: "implement runs", value: runs, atMost: 8 },
      { what: "people needed", value: people, atMost: 0 },
      { what: "issues unmerged", value: unmerged, atMost: 0 },
    ];
  },
};

export const flakyCheck: Scenario = {
  name: "flaky-check",
  about: `${FLAKY_ISSUES} sound changes, with a check that fails one time in five at random`,
  async run() {
    const check_command = "test $(($(od -An -N2 -tu2 /dev/urandom) % 5)) -ne 0";
    const measurements = [];
    for (const max_ci_reruns of [0, 1, 2]) {
      const settings = { check_command, max_ci_reruns };
      const { runs, people, unmerged } = await withLocalForge({ settings }, (rig) => work(rig, FLAKY_ISSUES));
      const details = [`people needed: ${people}`, `issues unmerged: ${unmerged}`];
      measurements.push({ what: `implement runs with max_ci_reruns ${max_ci_reruns}`, value: runs, details });
    }
    return measurements;
  },
};
