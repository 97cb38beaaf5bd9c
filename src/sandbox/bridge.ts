import type { Forward } from "../network/gateway.ts";

// A Unix socket is the only thing that crosses into a network namespace, and programs want ports. So a small process
// runs beside the program, and passes each port on to its socket. It enforces nothing, and ends with the sandbox.

/** It closes its output once every port listens. It ignores SIGTERM, so that a test's `pkill node` leaves it be. */
const BRIDGE = `
const { once } = require("node:events"), fs = require("node:fs"), net = require("node:net"), { pipeline } = require("node:stream");
process.on("SIGTERM", () => {});
const listening = JSON.parse(process.argv[1]).map(({ ip, port, socket: path }) => {
  const pass = (client) => pipeline(client, net.connect({ path, allowHalfOpen: true }), client, () => {});
  return once(net.createServer({ allowHalfOpen: true }, pass).listen(port, ip), "listening");
});
Promise.all(listening).then(() => "ready", (error) => error.message).then((word) => {
  fs.writeSync(1, word);
  fs.closeSync(1);
});`;

/** Failures are worded as bubblewrap's own, which `runProcess` knows to be failures to start. */
const START = `
fail() { echo "bwrap: $1" >&2; exit 1; }
said=$(NODE_OPTIONS= NODE_EXTRA_CA_CERTS= "$1" -e "$2" "$3" </dev/null 2>/dev/null &)
[ "$said" = ready ] || fail "its ports could not be opened: \${said:-$1 did not start}"
shift 3
command -v "$1" >/dev/null || fail "execvp $1: No such file or directory"
exec "$@"`;

/** A command line that starts the bridge, and then becomes the program. */
export function withBridge(argv: readonly string[], forwards: readonly Forward[]): string[] {
  return ["/bin/sh", "-c", START, "sh", process.execPath, BRIDGE, JSON.stringify(forwards), ...argv];
}
