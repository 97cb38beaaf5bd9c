import { BaseMissing, ForgeUnavailable } from "../../domain/errors.ts";
import { exponentialBackoff, type Next } from "../../domain/rules/decide.ts";
import { errorForLog } from "../../domain/rules/problems.ts";
import type { Job } from "../../ports/scheduler.ts";
import type { Pipeline } from "../pipeline.ts";
import { FIRST_ERROR_RETRY_MS } from "../problems/errors.ts";
import { endOutage, noteError } from "../problems/outages.ts";
import { letBoard } from "./boarding.ts";
import { readTrain, trainJobOf, unsettledTrains, withMergeLease } from "./record.ts";
import { TrainRun } from "./run.ts";

/** The job of one base's train. Like `advance` it is idempotent, so recovery from anything is to call it again. */
export async function advanceTrain(pipeline: Pipeline, job: Job): Promise<Next> {
  const { repo, store, clock, log } = pipeline;
  const outage = `train:${repo}#${job.issue.number}`;
  try {
    const base = await baseOf(pipeline, job);
    const later = base !== undefined && (await letBoard(pipeline, job, base));
    if (later) return later;
    job.releaseSlot();
    const next = base === undefined ? undefined : await run(pipeline, job, base);
    await endOutage(pipeline, outage);
    return next ?? { kind: "rest" };
  } catch (error) {
    if (job.signal.aborted) return { kind: "retry", at: clock.now() };
    if (error instanceof ForgeUnavailable) pipeline.onUnavailable(error);
    log.error(`The merge train of ${repo} will be tried again: ${errorForLog(error)}`);
    const earlier = await store.records.outages.get(outage).catch(() => undefined);
    const nextTry = clock.now() + exponentialBackoff(FIRST_ERROR_RETRY_MS, (earlier?.count ?? 0) + 1);
    await noteError(pipeline, outage, { for: "error", error, nextTry });
    return { kind: "retry", at: nextTry };
  }
}

async function baseOf(pipeline: Pipeline, job: Job): Promise<string | undefined> {
  const summaries = await pipeline.store.journals.summaries(pipeline.repo);
  const inUse = [...summaries.flatMap(({ approved }) => approved ?? []), ...(await unsettledTrains(pipeline))];
  return inUse.find(({ base }) => trainJobOf(base) === job.issue.number)?.base;
}

function run(pipeline: Pipeline, job: Job, base: string): Promise<Next> {
  return withMergeLease(pipeline, { base, signal: job.signal }, async () => {
    const trainRun = new TrainRun(pipeline, job, await readTrain(pipeline, base));
    try {
      return await trainRun.run();
    } catch (error) {
      if (!(error instanceof BaseMissing)) throw error;
      return trainRun.disband();
    }
  });
}
