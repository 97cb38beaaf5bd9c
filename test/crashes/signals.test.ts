import { expect, test } from "vitest";
import { createWorld, eventually } from "../support/world.ts";

test.each(["SIGINT", "SIGKILL"] as const)(
  "after %s in a run, its edits are kept and no attempt is spent",
  async (signal) => {
    const world = await createWorld({ settings: { max_issue_attempts: 1 } });
    world.script.implement = [
      async ({ write, ended }) => {
        write("half.txt", "half done");
        await ended;
      },
      ({ read, write }) => write("whole.txt", read("half.txt")),
    ];
    await world.file();
    const run = world.start();
    await eventually(() => expect(world.callsOf("implement")).toHaveLength(1));
    await run.stop(signal);
    await world.run();

    expect(world.roles()).toEqual(["triage", "plan", "implement", "implement", "review"]);
    expect(world.read("whole.txt")).toBe("half done");
  },
);
