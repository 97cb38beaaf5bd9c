import { paragraphs } from "../../domain/text/format.ts";
import { formBatch } from "../../domain/train/batch.ts";
import type { Pipeline } from "../pipeline.ts";
import { readAhead } from "./reservations.ts";
import type { Rider } from "./riders.ts";

/** A rider's change on top of those ahead of it. */
export interface Car {
  rider: Rider;
  commit: string;
  tree: string;
}

/** Stacks the riders on the base's tip, one commit each. One that does not fit is skipped until it is first in line. */
export async function stackOn(pipeline: Pipeline, tip: string, riders: readonly Rider[]): Promise<Car[]> {
  const { repo, store, forge, repository } = pipeline;
  const summaries = await store.journals.summaries(repo);
  return formBatch<Rider, Car>(riders, async (rider, top) => {
    const { head, title, message, alone } = rider.ticket;
    const onto = top?.commit ?? tip;
    if (alone || (await readAhead(pipeline, rider, { head, base: tip }, summaries))) return undefined;
    const { commit, conflicts } = await repository.squash(head, onto, paragraphs(title, message));
    if (conflicts.length > 0 || (await repository.sameTree(commit, onto))) return undefined;
    // One ahead of it may have put its files under a clean filter.
    if (top && (await repository.filteredFiles(onto, head, onto)).length > 0) return undefined;
    // A server may ignore `merge=union` and the like, and then land another tree.
    if (forge.server && (await repository.dependsOnAttributes(head, onto))) return undefined;
    return { rider, commit, tree: await repository.treeOf(commit) };
  });
}
