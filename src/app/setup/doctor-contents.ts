import { messageOf } from "../../domain/errors.ts";
import { filtersNamedIn } from "../../git/attributes.ts";
import { findCheckout } from "../../git/checkout.ts";
import { gitLine } from "../../git/git.ts";
import { assertLfsInstalled } from "../../git/lfs.ts";
import { Mirror } from "../../git/mirror.ts";
import { sourceOf } from "../../git/source.ts";
import { Submodules } from "../../git/submodules.ts";
import type { Diagnosis, ForgeServer } from "../../ports/forge-server.ts";
import type { Environment } from "../../process/environment.ts";
import { readTransportSettings } from "../../workspace/user.ts";

interface Request {
  root: string;
  base: string | undefined;
  server: ForgeServer | undefined;
  env: Environment;
}

const PROBE_TIMEOUT_MS = 30_000;

/**
 * Checks what the base's filters and submodules need. It reads the checkout's copy of the base, and downloads nothing.
 */
export async function diagnoseContents({ root, base, server, env }: Request): Promise<Diagnosis[]> {
  const resolve = (name: string): Promise<string> =>
    gitLine(["rev-parse", "--verify", "--quiet", `${name}^{commit}`], { cwd: root, accept: [1] });
  const commit = (base && (await resolve(server ? `origin/${base}` : base))) || (await resolve("HEAD"));
  if (!commit) return [];
  const source = sourceOf(new Mirror((await findCheckout(root)).gitDir), root, server);

  const findings: Diagnosis[] = [];
  const attempt = async (subject: string, detail: string, test: () => void | Promise<void>): Promise<void> => {
    try {
      await test();
      findings.push({ level: "ok", subject, detail });
    } catch (error) {
      findings.push({
        level: "problem",
        subject,
        detail: messageOf(error),
        fix: "Correct this before `hydraflow run`.",
      });
    }
  };
  for (const filter of await filtersNamedIn(source.mirror, commit)) {
    if (filter === "lfs") await attempt("lfs", "git-lfs is installed.", assertLfsInstalled);
    else findings.push(foreignFilter(filter));
  }
  const submodules = new Submodules(source, () => readTransportSettings(root, env));
  for (const submodule of await submodules.of(source, { commit, base: commit })) {
    const probe = (): Promise<void> => submodules.probe(submodule, AbortSignal.timeout(PROBE_TIMEOUT_MS));
    await attempt("submodule", `${submodule.name} is reachable.`, probe);
  }
  return findings;
}

function foreignFilter(name: string): Diagnosis {
  return {
    level: "warning",
    subject: "attributes",
    detail: `The filter "${name}" is not run. Agents and checks see its files as git stores them, and a change to one is refused.`,
    fix: "Keep issues that need such a change for a person.",
  };
}
