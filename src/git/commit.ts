import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Settings } from "../domain/settings.ts";
import type { Environment } from "../process/environment.ts";

/** Where `git.signing_key` is. A relative path starts at the checkout. */
export function signingKeyPath(checkout: string, { git }: Settings, env: Environment): string | undefined {
  const home = env.HOME || homedir();
  return (
    git.signing_key &&
    resolve(
      checkout,
      git.signing_key.replace(/^~(?=$|\/)/, () => home),
    )
  );
}
