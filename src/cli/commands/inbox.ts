import type { Command } from "commander";
import { examples, type JsonOption, jsonOption } from "../options.ts";
import { print, toJson } from "../output.ts";
import { canPrompt } from "../terminal.ts";
import { withInstallation } from "../with-project.ts";

export function addInbox(program: Command): void {
  program
    .command("inbox")
    .summary("see and answer what waits for a person")
    .description("List everything that waits for a person. In a terminal, answer it there, one issue at a time.")
    .addOption(jsonOption())
    .addHelpText("after", examples("hydraflow inbox", "hydraflow inbox | less", "hydraflow inbox --json | jq .items"))
    .action(async ({ json }: JsonOption, command: Command) => {
      const { inbox } = await import("../../app/operations/inbox.ts");
      await withInstallation(command, async (installation) => {
        const result = await inbox(installation);
        if (json) return print(toJson(result));
        if (canPrompt() && result.items.some((item) => !item.answered)) {
          const { walkInbox } = await import("../walk-inbox.ts");
          await walkInbox(installation, result.items);
          return;
        }
        const { inboxView } = await import("../views/inbox.ts");
        const { invocation } = await import("../views/invocation.ts");
        return print(
          inboxView(
            result.items,
            invocation(command.optsWithGlobals()),
            installation.projects.length > 1,
            process.stdout,
          ),
        );
      });
    });
}
