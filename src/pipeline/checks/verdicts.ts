import type { BaseResult, BaseVerdict } from "../../domain/records.ts";
import { exponentialBackoff } from "../../domain/rules/decide.ts";
import { redact } from "../../domain/rules/secrets.ts";
import { DAY_MS } from "../../domain/rules/spending.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Store } from "../../ports/store.ts";
import { digestOf } from "../digest.ts";
import type { Pipeline } from "../pipeline.ts";

// Whether a commit of the base passes its checks. The verdict is stored, so that all issues and workers share it.

type Checker = "check_command" | "forge";

const KEPT_MS = 7 * DAY_MS;
const OUTPUT_KEPT = 4000;

/** The wait before a red base is checked again. The forge's minutes cost money, so there it doubles up to a day. */
const BACKOFF: Readonly<Record<Checker, (strikes: number) => number>> = {
  check_command: (strikes) => exponentialBackoff(15_000, strikes),
  forge: (strikes) => Math.min(300_000 * 2 ** (strikes - 1), DAY_MS),
};

/**
 * Returns the stored verdict on the commit, after storing any new result that `judge` gives. Only one issue judges a
 * commit at a time, so the others find its verdict.
 */
export function updateVerdict(
  pipeline: Pipeline,
  { checker, commit, signal }: { checker: Checker; commit: string; signal: AbortSignal },
  judge: (known: BaseVerdict | undefined) => Promise<BaseResult | undefined>,
): Promise<BaseVerdict | undefined> {
  const { store, clock } = pipeline;
  const key = keyOf(pipeline, checker, commit);
  const update = async (): Promise<BaseVerdict | undefined> => {
    const known = await store.records.verdicts.get(key);
    const result = await judge(known);
    if (!result) return known;
    const at = clock.now();
    const strikes = result.passed ? 0 : (known?.strikes ?? 0) + 1;
    const verdict = {
      ...{ passed: result.passed, at, strikes, recheckAt: at + BACKOFF[checker](strikes) },
      output: result.passed ? "" : outputToKeep(pipeline, result.output),
      rerunning: result.rerunning,
      recoveredAt: result.passed && known?.passed === false ? at : known?.recoveredAt,
    };
    await store.records.verdicts.set(key, verdict);
    return verdict;
  };
  return store.withLease(`verdict:${key}`, update, signal);
}

/** How this commit of the base failed, if it is known to be red. */
export async function knownFailure(pipeline: Pipeline, commit: string): Promise<string | undefined> {
  for (const checker of ["check_command", "forge"] as const) {
    const verdict = await pipeline.store.records.verdicts.get(keyOf(pipeline, checker, commit));
    if (verdict?.passed === false) return verdict.output;
  }
  return undefined;
}

export async function isKnownRed(pipeline: Pipeline, commit: string): Promise<boolean> {
  return (await pipeline.store.records.verdicts.get(keyOf(pipeline, "check_command", commit)))?.passed === false;
}

/** Has `check_command` try each red base again at the next chance. */
export async function recheckRedBases({ records: { verdicts } }: Store): Promise<void> {
  for (const [key, verdict] of await verdicts.all()) {
    if (!verdict.passed && !key.startsWith("forge:")) await verdicts.set(key, { ...verdict, recheckAt: 0 });
  }
}

export async function dropOldVerdicts({ store, clock }: Pick<Pipeline, "store" | "clock">): Promise<void> {
  const { verdicts } = store.records;
  for (const [key, { at }] of await verdicts.all()) if (at < clock.now() - KEPT_MS) await verdicts.delete(key);
}

/** The end of a command's output. It is redacted first, since the cut could leave half of a secret. */
export function outputToKeep(pipeline: Pipeline, output: string): string {
  return redact(output, pipeline.secrets()).slice(-OUTPUT_KEPT);
}

/** Identifies the commands of a check. The journal's copy of one may be redacted, so a record is found by this instead. */
export function fingerprintOf({ setup_command: setup, check_command: check }: Settings): string {
  return digestOf([setup, check]);
}

function keyOf({ repo, settings }: Pipeline, checker: Checker, commit: string): string {
  return `${checker === "forge" ? checker : fingerprintOf(settings)}:${repo}:${commit}`;
}
