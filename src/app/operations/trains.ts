import type { Train } from "../../domain/records.ts";
import type { TrainStatus } from "../../domain/text/train-text.ts";
import { lineOf } from "../../domain/train/line.ts";
import type { Installation } from "../wiring/installation.ts";
import type { Project } from "../wiring/project.ts";
import { mayBeWorking } from "./working.ts";

/** The trains that have somebody in line or a check running. It is polled, so it reads no summary but the riders'. */
export async function activeTrains({
  store,
  projects,
}: Pick<Installation, "store" | "projects">): Promise<TrainStatus[]> {
  const records = [...(await store.records.trains.all()).values()];
  const ofProjects = projects.map((project) =>
    trainsIn(
      project,
      records.filter(({ repo }) => repo === project.name),
    ),
  );
  return (await Promise.all(ofProjects)).flat();
}

async function trainsIn(project: Project, records: readonly Train[]): Promise<TrainStatus[]> {
  const { name: repo, store } = project;
  // One that is merging is still in line, but no longer waits.
  const onRecord = records.flatMap(({ batch, turn }) => [...batch, ...(turn ? [turn.issue] : [])]);
  const numbers = [...new Set([...(await store.journals.waitingFor(repo, "train")), ...onRecord])];
  const riders = numbers.length > 0 ? [...(await store.journals.summariesOf(repo, numbers)).values()] : [];
  const isChecking = records.some(({ checking }) => checking) && !project.unusable && (await mayBeWorking(project));

  // A train has no record until it first moves.
  const bases = new Set([...records, ...riders.flatMap(({ approved }) => approved ?? [])].map(({ base }) => base));
  return [...bases].sort().flatMap((base) => {
    const { batch = [], checking, turn } = records.find((record) => record.base === base) ?? {};
    const holder = riders.find(({ number, approved }) => number === turn?.issue && approved?.base === base);
    const train = {
      ...{ repo, base, line: lineOf({ base, batch }, riders) },
      checking: (isChecking && checking) || null,
      // The record names it until the train next moves, even if it has merged or left.
      turn: holder && (holder.approved?.boarded || holder.activity) ? holder.number : null,
    };
    return train.line.length > 0 || train.checking ? [train] : [];
  });
}
