// Runs the built command once for each line of JSON on standard input. Sharing a process makes hundreds of commands
// affordable. NUL ends each command's output, and on standard output its exit status follows.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [node, , main] = process.argv;
for (const emitter of [process, process.stdout, process.stderr]) emitter.setMaxListeners(0);

let count = 0;
for await (const line of createInterface(process.stdin)) {
  const { args, env } = JSON.parse(line);
  process.argv = [node, main, ...args];
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  await import(`${pathToFileURL(main)}?${count++}`);
  process.stdout.write(`\0${process.exitCode ?? 0}\0`);
  process.stderr.write("\0");
  process.exitCode = 0;
}
