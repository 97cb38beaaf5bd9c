import { Hono } from "hono";
import { type Receipt, receiveWebhook, type WebhookTarget } from "../app/webhooks.ts";

/** A body is held in memory before it can be verified. Whatever a larger one was about, the poll finds. */
const MAX_BODY_BYTES = 5 * 1024 * 1024;

const REPLIES: Readonly<Record<Receipt, { status: 200 | 202 | 401; text: string }>> = {
  accepted: { status: 202, text: "Accepted." },
  ignored: { status: 200, text: "Ignored: it concerns no issue of this repository." },
  forged: { status: 401, text: "The signature is missing, or does not match HYDRAFLOW_WEBHOOK_SECRET." },
  no_secret: { status: 401, text: "Webhooks are refused until HYDRAFLOW_WEBHOOK_SECRET is set." },
};

export function webhookRoutes(target: WebhookTarget): Hono {
  const routes = new Hono();
  for (const kind of ["github", "gitea"] as const) {
    routes.post(`/${kind}`, async (context) => {
      const body = await readCapped(context.req.raw);
      if (!body) return context.text("The body is larger than 5 MB.", 413);
      const { status, text } = REPLIES[await receiveWebhook(target, kind, { headers: context.req.header(), body })];
      return context.text(text, status);
    });
  }
  return routes;
}

/** Hono's `bodyLimit` rebuilds a chunked request, which needs the global `Request` to have been replaced. */
async function readCapped({ body }: Request): Promise<Uint8Array | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
