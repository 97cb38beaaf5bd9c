import { readdirSync } from "node:fs";
import { here } from "./site.ts";

/** The folders that scripts/record-release.ts has written, one for each released format. */
export const FORMATS = readdirSync(here(".")).filter((name) => /^format-\d+$/.test(name));
