import { type ClientContext, RequestError } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { lasting, type Outage } from "../outage.ts";

export const sessionSchema = z.object({
  sessionId: z.string(),
  configOptions: z.array(z.object({ id: z.string(), category: z.string().nullish() })).nullish(),
  /** The older way to offer models, which Gemini CLI uses. */
  models: z.object({}).nullish(),
});

/** Sets the session's model. Returns what is wrong, if it cannot be set. */
export async function chooseModel(
  agent: ClientContext,
  { sessionId, configOptions, models }: z.infer<typeof sessionSchema>,
  model: string,
): Promise<Outage | undefined> {
  const option = configOptions?.find(({ category }) => category === "model");
  if (!option && !models) {
    return lasting(
      "Remove `model` from the agent's settings, and choose the model in its `command` or its own configuration.",
      "It offers no choice of model.",
    );
  }
  try {
    if (option) await agent.request("session/set_config_option", { sessionId, configId: option.id, value: model });
    else await agent.request("session/set_model", { sessionId, modelId: model });
    return undefined;
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    return lasting("Check `model` in the agent's settings.", `It refused the model ${model} (${error.message}).`);
  }
}
