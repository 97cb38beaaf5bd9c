import { Hono } from "hono";
import { type Receipt, receiveWebhook, type WebhookTarget } from "../app/operations/webhooks.ts";
import { REMOTE_KINDS } from "../domain/forges.ts";
import { readCapped } from "./body.ts";

const REPLIES: Readonly<Record<Receipt, { status: 200 | 202 | 401; text: string }>> = {
  accepted: { status: 202, text: "Accepted." },
  ignored: { status: 200, text: "Ignored: it concerns no issue of this repository." },
  forged: { status: 401, text: "The signature is missing, or does not match HYDRAFLOW_WEBHOOK_SECRET." },
  no_secret: { status: 401, text: "Webhooks are refused until HYDRAFLOW_WEBHOOK_SECRET is set." },
};

export function webhookRoutes(target: WebhookTarget): Hono {
  const routes = new Hono();
  for (const kind of REMOTE_KINDS) {
    routes.post(`/${kind}`, async (context) => {
      const body = await readCapped(context.req.raw);
      const { status, text } = REPLIES[await receiveWebhook(target, kind, { headers: context.req.header(), body })];
      return context.text(text, status);
    });
  }
  return routes;
}
