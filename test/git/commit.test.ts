import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withTrailers } from "../../src/domain/text/trailers.ts";
import { scratchFolder } from "../support/git.ts";
import { fixture } from "../workspace/fixture.ts";
import { land } from "./land.ts";

test.each(["squash", "merge", "rebase"] as const)(
  "by %s, every commit that lands is signed and signed off, as the one whom the settings name",
  async (method) => {
    const key = join(scratchFolder(), "key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    writeFileSync(`${key}.allowed`, `bot@example.com ${readFileSync(`${key}.pub`, "utf8")}`);
    const settings = { git: { name: "Shop Bot", email: "bot@example.com", sign_off: true, signing_key: key } };
    const world = await fixture({ settings });
    const head = await world.change({ "b.txt": "b" });
    const base = world.user.commit({ "c.txt": "c" });
    await land(world, head, { method, settings });

    const format = "--format=%G? %an %ce %(trailers:key=Signed-off-by,valueonly,separator=;)";
    const log = world.user.git("-c", `gpg.ssh.allowedSignersFile=${key}.allowed`, "log", format, `${base}..main`);
    const line = "G Shop Bot bot@example.com Shop Bot <bot@example.com>";
    expect(log.split("\n")).toEqual(method === "merge" ? [line, line] : [line]);
  },
);

test("a key that cannot sign, or that would be copied to agents, is named before any work", async () => {
  const { open } = await fixture();
  await expect(open({ git: { signing_key: "missing" } }).assertUsable()).rejects.toThrow(/git.signing_key/);
  expect(() => open({ git: { signing_key: "keys/bot" }, workspace: { copy_files: ["keys"] } })).toThrow(/signing_key/);
});

test.each([
  ["fix: round totals", "fix: round totals\n\nA: 1"],
  ["Title\n\nWhy.\n\nIssue: 7\n", "Title\n\nWhy.\n\nIssue: 7\nA: 1"],
  ["Title\n\nA: 1", "Title\n\nA: 1"],
])("a trailer joins the last paragraph of %j only if that holds trailers, and is added once", (message, expected) => {
  expect(withTrailers(message, ["A: 1"])).toBe(expected);
});
