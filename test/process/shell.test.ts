import fc from "fast-check";
import { expect, test } from "vitest";
import { runAlone, ShellPool, UNSTARTABLE } from "../../src/process/shell.ts";
import { scratchFolder } from "../support/git.ts";

const env = { PATH: process.env.PATH };
const sh = (script: string, ...args: string[]) => ({ argv: ["sh", "-c", script, "sh", ...args], cwd: "/", env });
const SYNTAX = ["'", '"', "\\", "\\c", "\\0", "\n", "$(echo x)", "`", "%s", "-", "*", "~", ")", "1", "\u0081", "ā"];
const awkward = fc.string({ unit: fc.oneof(fc.constantFrom(...SYNTAX), fc.string({ unit: "grapheme" })) });

test("arguments, variables and input arrive as they were given", async () => {
  const shells = new ShellPool();
  const arrives = async (argument: string, value: string, items: string[]) => {
    const input = items.join("\0");
    const command = { ...sh('printf %s "$1$VALUE" >&2; cat', argument), env: { ...env, VALUE: value }, input };
    expect(await shells.run(command)).toEqual({ stdout: input, stderr: argument + value, exitCode: 0 });
  };
  await fc.assert(fc.asyncProperty(awkward, awkward, fc.array(awkward), arrives), { seed: 1, numRuns: 100 });
  await arrives("", "", ["é".repeat(500_000)]);
});

test("a source takes the input, and its bytes reach the program unchanged", async () => {
  const command = { argv: ["gzip", "-d"], source: ["gzip"], cwd: "/", env, input: "a\0é" };
  expect(await new ShellPool().run(command)).toEqual({ stdout: "a\0é", stderr: "", exitCode: 0 });
});

test("a shell is used again, and keeps nothing of the command before", async () => {
  const shells = new ShellPool();
  const report = sh('echo "$PPID $PWD $LEFT"; cat');
  const first = await shells.run(report);
  const unread = "echo run\n".repeat(50_000);
  const between = await shells.run({
    ...sh("exit 3"),
    cwd: scratchFolder(),
    env: { ...env, LEFT: "x" },
    input: unread,
  });
  expect(between).toEqual({ stdout: "", stderr: "", exitCode: 3 });
  expect(await shells.run(report)).toEqual(first);
});

test("a missing program or folder is unstartable, and a NUL in an argument is refused", async () => {
  expect((await runAlone({ argv: ["no-such-program"], cwd: "/", env })).exitCode).toBe(UNSTARTABLE);
  expect((await runAlone({ ...sh("true"), cwd: `${scratchFolder()}/gone` })).exitCode).toBe(UNSTARTABLE);
  await expect(runAlone(sh("true", "a\0b"))).rejects.toThrow("NUL");
});

test("a shell that dies fails its own command and no other", async () => {
  const shells = new ShellPool();
  await expect(shells.run(sh("kill -9 $PPID"))).rejects.toThrow("has ended");
  expect((await shells.run(sh("echo fine"))).stdout).toBe("fine\n");
});
