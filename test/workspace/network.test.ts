import { expect, test } from "vitest";
import { describeRefusal } from "../../src/domain/network.ts";
import { NO_SANDBOX, type Sandbox } from "../../src/sandbox/sandbox.ts";
import { site } from "../support/servers.ts";
import { fixture } from "./fixture.ts";

const network = { allow: [] };

/** Reports a refusal of each `.test` host that a command mentions, as the proxy would on a connection. */
const sandbox: Sandbox = {
  ...NO_SANDBOX,
  confine(confinement) {
    for (const host of confinement.argv.join(" ").match(/\w+\.test/g) ?? []) confinement.onRefused?.(host);
    return NO_SANDBOX.confine(confinement);
  },
};

test("what a teardown is refused is logged, for a check's clone and for the workspace", async () => {
  const { check, workspace, warnings } = await fixture({
    sandbox,
    settings: { network, teardown_command: ": cleanup.test" },
  });
  const warning = `teardown_command of #1: ${describeRefusal("cleanup.test")}`;
  expect(await check(": other.test")).toMatchObject({ passed: true, refused: ["other.test"] });
  expect(warnings).toEqual([warning]);
  await workspace.remove();
  expect(warnings).toEqual([warning, warning]);
});

test("a failed check also names what its set-up was refused and went on without", async () => {
  const { check } = await fixture({ sandbox, settings: { network, setup_command: ": browser.test both.test" } });
  const refused = ["browser.test", "both.test", "api.test"];
  expect(await check("false api.test both.test")).toMatchObject({
    refused,
    output: ["check_command exited with status 1.", ...refused.map(describeRefusal)].join("\n"),
  });
});

test.skipIf(process.platform !== "linux")(
  "a local service is named though much is printed after the error, and only if the command fails",
  async () => {
    const { address } = await site("");
    const { check } = await fixture({ settings: { network } });
    const command = `echo connect ECONNREFUSED ${address}; seq 20000`;
    expect((await check(`${command}; false`)).refused).toEqual([address]);
    expect((await check(command)).refused).toBeUndefined();
  },
);
