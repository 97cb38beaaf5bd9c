// Runs the built command once for each entry of the JSON list on standard input. Sharing a process makes hundreds of
// commands affordable. NUL ends each command's output, and on standard output its exit status follows.
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const [node, , main] = process.argv;
const shared = { ...process.env };
for (const emitter of [process, process.stdout, process.stderr]) emitter.setMaxListeners(0);

for (const [index, { args, env }] of JSON.parse(await text(process.stdin)).entries()) {
  process.argv = [node, main, ...args];
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, shared, env);
  await import(`${pathToFileURL(main)}?${index}`);
  process.stdout.write(`\0${process.exitCode ?? 0}\0`);
  process.stderr.write("\0");
  process.exitCode = 0;
}
