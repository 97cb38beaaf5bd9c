import { describe } from "vitest";
import { giteaMissing, giteaRepository } from "../../support/gitea.ts";
import { forgeContract } from "../contract.ts";
import { connect, serverContract } from "../server-contract.ts";

describe.skipIf(giteaMissing)("on a real server", () => {
  forgeContract("Gitea", async () => connect(await giteaRepository()));
  serverContract("Gitea", () => giteaRepository());
});
