import { Readable, Writable } from "node:stream";
import { expect } from "vitest";
import { createProgram } from "../../../src/cli/program.ts";

export interface Shell {
  cwd: string;
  env: Record<string, string | undefined>;
  input?: string | Buffer;
  /** The output is a terminal of 60 columns and 16 rows. */
  terminal?: boolean;
}

let previous: Promise<unknown> = Promise.resolve();

/**
 * Runs a short command in this process, for a tenth of the cost of starting one, and returns its standard output.
 * It must succeed. A test of an error, an exit status, a signal or a pipe needs the built command.
 */
export function runCommand(args: string[], shell: Shell): Promise<string> {
  // Each borrows this process's folder, environment and streams, so they take turns.
  const result = previous.then(() => runAlone(args, shell));
  previous = result.catch(() => {});
  return result;
}

async function runAlone(args: string[], { cwd, env, input = "", terminal }: Shell) {
  const [stdout, stderr] = [collector(terminal), collector(terminal)];
  const streams = { stdin: Readable.from([Buffer.from(input)]), stdout: stdout.stream, stderr: stderr.stream };
  const before = { cwd: process.cwd(), env: { ...process.env }, streams: Object.getOwnPropertyDescriptors(process) };
  try {
    process.chdir(cwd);
    setEnvironment(env);
    for (const [name, value] of Object.entries(streams)) Object.defineProperty(process, name, { value });
    await createProgram().parseAsync(args, { from: "user" });
    expect(process.exitCode ?? 0, stdout.text() + stderr.text()).toBe(0);
    return stdout.text();
  } finally {
    for (const name of Object.keys(streams)) Object.defineProperty(process, name, before.streams[name]);
    setEnvironment(before.env);
    process.chdir(before.cwd);
    process.exitCode = undefined;
  }
}

function collector(terminal = false) {
  let text = "";
  const stream = new Writable({
    write(chunk, _encoding, done) {
      text += chunk;
      done();
    },
  });
  return { stream: Object.assign(stream, terminal && { isTTY: true, columns: 60, rows: 16 }), text: () => text };
}

function setEnvironment(env: Shell["env"]) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}
