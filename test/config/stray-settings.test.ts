import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { doctor } from "../../src/app/setup/doctor.ts";
import { init } from "../../src/app/setup/init.ts";
import { locate } from "../../src/app/wiring/installation.ts";
import { scratchProject } from "../cli/support.ts";

function inSubfolder(stray: string) {
  const { cwd: root, env } = scratchProject();
  const cwd = join(root, "apps", "web");
  mkdirSync(cwd, { recursive: true });
  const file = join(root, stray);
  writeFileSync(file, "merge: manual\n");
  return { root, file, options: { cwd, env, log: { info() {}, warn() {}, error() {} } } };
}

test.each([
  ["apps/web/hydraflow.yaml", "hydraflow.yaml"],
  ["apps/.hydraflow.yml", "../.hydraflow.yml"],
])("%s is named with the ways out, whether or not the root has settings", async (stray, path) => {
  const { root, file, options } = inSubfolder(stray);
  const message = `${file} would be ignored: settings are read from ${root}/hydraflow.yaml only. Pass --config ${path}, or move`;
  await expect(locate(options)).rejects.toThrow(message);
  await expect(init({ ...options, choose: async () => undefined })).rejects.toThrow(message);
  expect(await doctor(options)).toMatchObject({
    verdict: "unusable",
    findings: [{ detail: expect.stringContaining(message) }],
  });

  rmSync(join(root, "hydraflow.yaml"));
  await expect(locate(options)).rejects.toThrow(message);
  expect((await locate({ ...options, configFile: file })).settings.merge).toBe("manual");
});

test.each(["../hydraflow.yaml", ".git/hydraflow.yaml"])(
  "%s is off the way to the root, and stops nothing",
  async (stray) => {
    expect((await locate(inSubfolder(stray).options)).settings.merge).toBe("auto");
  },
);
