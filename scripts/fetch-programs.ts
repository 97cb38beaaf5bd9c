// Lets CI fetch these while it installs the rest. The tests' global setup tries a failed one again, and says why it failed.
import { ACTIONLINT, BUBBLEWRAP, GIT_LFS, GITEA, POSTGRES, provide } from "../test/support/programs.ts";

for (const program of [GITEA, POSTGRES, BUBBLEWRAP, GIT_LFS, ACTIONLINT]) await provide(program);
