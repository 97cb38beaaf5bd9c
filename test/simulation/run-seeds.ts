import { execa } from "execa";
import { bundle } from "../support/bundle.ts";

/** Runs the command behind `npm run simulate`, with these edits to the source. */
export async function runSeeds(args: string[], edits?: Parameters<typeof bundle>[1]) {
  return execa(process.execPath, [await bundle("test/simulation/main.ts", edits), ...args], { reject: false });
}
