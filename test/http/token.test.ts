import type { RequestListener } from "node:http";
import { expect, test } from "vitest";
import { systemClock } from "../../src/app/wiring/clock.ts";
import { REMOTE_FORGES } from "../../src/forge/remote.ts";
import { listen } from "./support.ts";

/** A forge whose API answers with `listener`, and a second host that records the tokens that it is sent. */
async function twoHosts(kind: "github" | "gitea", listener: (otherHost: string) => RequestListener) {
  const tokens: (string | undefined)[] = [];
  const otherHost = await listen((request, response) => {
    tokens.push(request.headers.authorization);
    response.end('{"id": 1, "login": "pipeline"}');
  });
  const apiUrl = await listen(listener(otherHost));
  const forge = (await REMOTE_FORGES[kind]()).createForge({
    ...{ repo: "a/b", apiUrl, baseBranch: undefined, labelPrefix: "hydraflow", env: { HYDRAFLOW_TOKEN: "token" } },
    ...{ clock: systemClock, log: { info() {}, warn() {}, error() {} }, signal: new AbortController().signal },
  });
  return { forge, tokens };
}

const redirecting =
  (location: string): RequestListener =>
  (_, response) =>
    response.writeHead(307, { location }).end();

test("GitHub's redirect to another host is followed without the token", async () => {
  const { forge, tokens } = await twoHosts("github", redirecting);
  await forge.self();
  expect(tokens).toEqual([undefined]);
});

test("Gitea's redirect is not followed", async () => {
  const { forge, tokens } = await twoHosts("gitea", redirecting);
  await expect(forge.self()).rejects.toThrow("The repository has moved");
  expect(tokens).toEqual([]);
});

test("the next page is read from the forge, wherever its link points", async () => {
  const reads: string[] = [];
  const { forge, tokens } = await twoHosts("github", (otherHost) => ({ method, url = "" }, response) => {
    if (method === "GET") reads.push(url);
    const label = { name: "bug", color: "ff0000", description: "" };
    const labels = method === "POST" ? label : url.includes("&page=") ? [] : [label];
    response.writeHead(200, { link: `<${otherHost}/labels?page=2>; rel="next"` }).end(JSON.stringify(labels));
  });
  await forge.prepare?.();
  expect(reads).toEqual(["/repos/a/b/labels?per_page=100", "/repos/a/b/labels?per_page=100&page=2"]);
  expect(tokens).toEqual([]);
});
