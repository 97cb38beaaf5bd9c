import { markerOf, withoutCheckpoint } from "../../domain/text/posting.ts";

/** One of the pipeline's comments without the markup that a forge would hide. Any other is left as it is. */
export function readableComment(body: string): string {
  if (!markerOf(body)) return body;
  return withoutCheckpoint(body)
    .slice(body.indexOf("-->") + "-->".length)
    .replace(/^<details><summary>(\w+)<\/summary>$/gm, "#### $1")
    .replace(/\n\n<\/details>$/gm, "");
}
