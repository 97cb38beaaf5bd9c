// A `command` agent that hands each request to the test that started the pipeline, and does as it is told.
import { readFileSync } from "node:fs";
import { connect } from "node:net";

const request = JSON.parse(readFileSync(0, "utf8"));
const socket = connect(Number(process.argv[2]), "127.0.0.1");
socket.write(`${JSON.stringify({ ...request, directory: process.cwd(), env: process.env })}\n`);
let reply = "";
for await (const chunk of socket.setEncoding("utf8")) reply += chunk;
const { stdout, exit } = JSON.parse(reply);
process.stdout.write(stdout);
process.exitCode = exit;
