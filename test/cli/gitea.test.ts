import { execaSync } from "execa";
import { expect, test } from "vitest";
import { giteaMissing, giteaRepository } from "../support/gitea.ts";
import { scratchUser } from "./support.ts";

test.skipIf(giteaMissing)("after init on a real Gitea, run needs only the token", async () => {
  const { settings, token } = await giteaRepository();
  const { cwd, env, cli } = scratchUser();
  const git = execaSync({ cwd, env, extendEnv: false });
  git`git init --quiet`;
  git`git remote add origin ${settings.api_url.replace("api/v1", `${settings.repo}.git`)}`;

  expect((await cli(["init", "--yes"])).stdout).toContain(`gitea, ${settings.repo} at ${settings.api_url}`);
  const { exitCode, stderr } = await cli(["run", "--until-idle"], { env: { HYDRAFLOW_TOKEN: token } });
  expect(exitCode, stderr).toBe(0);
});
