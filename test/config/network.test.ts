import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { detectHosts } from "../../src/app/setup/detect-hosts.ts";
import { loadSettings } from "../../src/config/load.ts";
import { repositoriesOf } from "../../src/domain/settings.ts";
import { filesOf } from "../app/setup/support.ts";
import { scratchFolder } from "../process/support.ts";

async function load(yaml: string, env = {}) {
  const root = scratchFolder();
  writeFileSync(join(root, "hydraflow.yaml"), yaml);
  return (await loadSettings({ root, env })).settings;
}

test.each([
  ['network: { allow: [npm, "127.0.0.1:5432"] }', ["npm", "127.0.0.1:5432"]],
  ["network:\r\n  allow:\r\n    - NPM\r\n    - 127.0.0.1:5432\r\n", ["npm", "127.0.0.1:5432"]],
  ["network:\n  allow: npm, localhost:5432", ["npm", "localhost:5432"]],
  [
    "network: { allow: [https://Files.Example.com/, example.org., ' *.Example.net ']}",
    ["files.example.com", "example.org", "*.example.net"],
  ],
  [
    "network: { allow: ['http://nexus:8081', '[0:0:0:0:0:0:0:1]:5432', bücher.example] }",
    ["nexus:8081", "[::1]:5432", "xn--bcher-kva.example"],
  ],
  ["network:\n  allow: |\n    npm go\n    pypi\n", ["npm", "go", "pypi"]],
  ["network: { allow: [] }", []],
  ["sandbox: auto", undefined],
])("%j is read as %j", async (yaml, allow) => {
  expect((await load(yaml)).network.allow).toEqual(allow);
});

test.each([
  ["[pip]", "the sets are npm, pypi"],
  ["['*']", "leave network.allow out"],
  ["['*.com']", "a wildcard needs a whole domain"],
  ["[*.example.com]", "Put a value that starts with * in quotes"],
  ["[.example.com]", '"*.example.com"'],
  ["[https://example.com/simple/]", "give the host alone"],
  ["[5432]", '"127.0.0.1:5432"'],
  ["['example.com:70000']", "write a host"],
  ["['localhost:80']", "from 1024 up"],
  ["[10.0.0.0/8]", "ranges of addresses"],
  ["[“npm”]", "write a host"],
  ["", "is empty"],
])("the list %j is refused, with its cause", async (list, cause) => {
  await expect(load(`network:\n  allow: ${list}\n`)).rejects.toThrow(cause);
});

test("each repository has the top level's list, unless it has its own", async () => {
  const entries = "[{name: a, forge: {path: a}}, {name: b, forge: {path: b}, network: {allow: [go]}}]";
  const all = repositoriesOf(await load(`network: {allow: [npm]}\nrepos: ${entries}`));
  expect(all.map(({ settings }) => settings.network.allow)).toEqual([["npm"], ["go"]]);
});

test.each([
  [{ "package.json": "", "examples/a/go.mod": "", "api/pyproject.toml": "" }, ["npm", "pypi"]],
  [
    { "Cargo.toml": "", "go.mod": "", "build.gradle.kts": "", Gemfile: 'source "https://rubygems.org"' },
    ["cargo", "go", "maven", "rubygems"],
  ],
  [
    { "package.json": "", ".npmrc": "@shop:registry=https://ann:word@npm.shop.example/team/\r\n" },
    ["npm", "npm.shop.example"],
  ],
  [{ "README.md": "" }, []],
])("for the files %j, init offers %j", (files, hosts) => {
  expect(detectHosts(filesOf(files))).toEqual(hosts);
});
