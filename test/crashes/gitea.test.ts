import { expect, test } from "vitest";
import { giteaMissing, giteaServer } from "../support/gitea.ts";
import { killTest } from "./kill-test.ts";

test.skipIf(giteaMissing || process.platform !== "linux")(
  "every issue merges once after kills at random moments",
  async () => {
    expect(await killTest({ kills: 4, seed: 1, server: giteaServer() })).toMatchObject({ kills: 4, faults: [] });
  },
  240_000,
);
