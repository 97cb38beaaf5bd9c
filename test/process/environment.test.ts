import { expect, test } from "vitest";
import { buildEnvironment } from "../../src/process/environment.ts";

test("the basics and what is allowed pass, and nothing else", () => {
  const kept = { PATH: "/bin", LC_ALL: "C", https_proxy: "p", CLAUDE_X: "x", MINE: "" };
  const source = { ...kept, GH_TOKEN: "t", NODE_OPTIONS: "o", HOME: undefined };
  expect(buildEnvironment(source, { prefixes: ["CLAUDE_"], names: ["MINE", "UNSET"] })).toStrictEqual({
    ...kept,
    CI: "true",
  });
});

test("our own variables do not pass even when they are listed", () => {
  const source = { HYDRAFLOW_TOKEN: "t", HYDRAFLOW_DATABASE_URL: "u" };
  expect(buildEnvironment(source, { prefixes: ["HYDRA"], names: Object.keys(source) })).toEqual({ CI: "true" });
});
