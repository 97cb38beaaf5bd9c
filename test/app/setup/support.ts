import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Context } from "../../../src/app/setup/doctor-context.ts";
import { lazyTrial } from "../../../src/app/setup/doctor-trial.ts";
import { type ProjectFiles, readProjectFiles } from "../../../src/app/setup/project-files.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";
import { findOnPath } from "../../../src/process/paths.ts";
import { scratchFolder } from "../../support/git.ts";

/** Committed files that are on no disk. */
export function filesOf(texts: Record<string, string>): ProjectFiles {
  const has = (path: string) => Object.hasOwn(texts, path);
  return {
    paths: Object.keys(texts).sort(),
    has,
    isTracked: has,
    isExecutable: has,
    read: (path) => texts[path] ?? "",
  };
}

export const scripts = (named: Record<string, string>, more = {}) => JSON.stringify({ scripts: named, ...more });

/** A PATH with only these programs. One that this machine lacks is stood in for. */
export function pathWith(...programs: string[]) {
  const folder = scratchFolder();
  for (const program of programs) {
    const real = findOnPath(program, process.env.PATH);
    if (real) symlinkSync(real, join(folder, program));
    else writeFileSync(join(folder, program), "#!/bin/sh\n", { mode: 0o755 });
  }
  return folder;
}

export function contextOf(root: string, settings: object = {}, PATH = process.env.PATH): Context {
  const place = { root, settings: settingsSchema.parse(settings), env: { PATH, HOME: root }, log: console };
  const { trial, remove } = lazyTrial(place, join(root, "state"));
  onTestFinished(remove);
  return { ...place, trial, hasCheckout: true, files: () => readProjectFiles(root) };
}
