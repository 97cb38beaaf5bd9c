import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../domain/errors.ts";
import { eraseFolder } from "../../workspace/files.ts";
import { type Installation, type InstallationOptions, openInstallation } from "./installation.ts";

/** Opens the installation with a temporary mirror and workspaces. It shares only the store with a `run` beside it. */
export async function withInstallationApart<Result>(
  options: InstallationOptions,
  use: (installation: Installation) => Promise<Result>,
): Promise<Result> {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), "hydraflow-preview-")));
  let installation: Installation | undefined;
  try {
    installation = await openInstallation({ ...options, scratch });
    return await use(installation);
  } finally {
    await installation?.close();
    await eraseFolder(scratch).catch((error: unknown) => options.log.warn(messageOf(error)));
  }
}
