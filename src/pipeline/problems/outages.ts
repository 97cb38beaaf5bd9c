import { isAbort, kindOf } from "../../domain/errors.ts";
import type { Outage } from "../../domain/records.ts";
import { describeError, needsPerson, PATIENCE_MS, scopes } from "../../domain/rules/problems.ts";
import type { Pipeline } from "../pipeline.ts";

// Failures that no issue's journal can hold. Each is kept under a key, until what failed has worked.

type Keeper = Pick<Pipeline, "repo" | "store" | "clock">;

export async function noteOutage(
  { repo, store, clock }: Keeper,
  key: string,
  {
    lasting,
    ...failure
  }: Pick<Outage, "for" | "scope" | "detail" | "nextTry" | "model" | "suspects"> & { lasting: boolean },
): Promise<void> {
  const now = clock.now();
  const earlier = await store.records.outages.get(key);
  const [count, since] = [(earlier?.count ?? 0) + 1, Math.min(earlier?.since ?? now, now)];
  const isDue = (earlier?.dueAt ?? Infinity) <= now || needsPerson({ lasting, count, since }, now);
  // Patience can run out between two tries.
  const deadline = isDue ? now : since + PATIENCE_MS;
  const dueAt = isDue || deadline <= failure.nextTry ? deadline : undefined;
  await store.records.outages.set(key, { ...failure, repo, count, since, dueAt });
}

/** Notes an error that holds up a repository. It never throws, since the store may be what failed. */
export async function noteError(
  keeper: Keeper & Pick<Pipeline, "secrets" | "onStoreFailure">,
  key: string,
  { error, ...failure }: Pick<Outage, "for" | "nextTry"> & { error: unknown },
): Promise<void> {
  if (isAbort(error)) return;
  const detail = describeError(error, keeper.secrets());
  const outage = { ...failure, scope: scopes.repository(keeper.repo), detail, lasting: kindOf(error) === "lasting" };
  await noteOutage(keeper, key, outage).catch(keeper.onStoreFailure);
}

export async function endOutage({ store: { records } }: Pick<Pipeline, "store">, key: string): Promise<void> {
  const outage = await records.outages.get(key);
  if (!outage) return;
  await records.outages.delete(key);
  // The same may come back before the announcer has seen it gone.
  if (key === outage.scope) await records.notices.delete(outage.scope);
}
