import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Settings } from "../../domain/settings.ts";
import { findCheckout } from "../../git/checkout.ts";
import type { Environment } from "../../process/environment.ts";
import { type Attempt, trySandbox } from "../../sandbox/open.ts";
import { eraseFolder } from "../../workspace/files.ts";

/** A run's sandbox, around a temporary folder that stands in for the state folder. The real one is hidden too. */
export interface Trial extends Attempt {
  state: string;
  mirror: string;
  workspaces: string;
}

/** Nothing is made until `trial` is called. `realState` is the project's state folder, which need not exist. */
export function lazyTrial(
  { root, settings, env }: { root: string; settings: Settings; env: Environment },
  realState: string,
): { trial(): Promise<Trial>; remove(): Promise<void> } {
  let state: string | undefined;
  let opened: Promise<Trial> | undefined;
  async function open(): Promise<Trial> {
    const checkout = await findCheckout(root);
    state = await realpath(await mkdtemp(join(tmpdir(), "hydraflow-doctor-")));
    const [mirror, workspaces] = [join(state, "mirror.git"), join(state, "workspaces")];
    const attempt = await trySandbox({ checkout, home: state, hidden: [realState], mirror, settings, env });
    return { ...attempt, state, mirror, workspaces };
  }
  return {
    trial: () => {
      opened ??= open();
      return opened;
    },
    remove: async () => {
      const folder = state;
      // The second deals with read-only folders, but needs programs that a broken PATH may lack.
      if (folder) await rm(folder, { recursive: true, force: true }).catch(() => eraseFolder(folder));
    },
  };
}
