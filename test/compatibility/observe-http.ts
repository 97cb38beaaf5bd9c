// A client of the server that `run` starts. It notes each answer's status and shape.
import { createHmac } from "node:crypto";
import { jsonFacts } from "./json-facts.ts";

export const SECRETS = { HYDRAFLOW_DASHBOARD_TOKEN: "a-dashboard-token", HYDRAFLOW_WEBHOOK_SECRET: "a-webhook-secret" };
const SIGNED_IN = { authorization: `Bearer ${SECRETS.HYDRAFLOW_DASHBOARD_TOKEN}` };

export function createClient(origin: string, facts: string[]) {
  /** `request` is a method and a path, and may go on with words that tell it from others. */
  async function send(request: string, body?: object | string, headers: Record<string, string> = SIGNED_IN) {
    const [method, path] = request.split(" ");
    const response = await fetch(origin + path, {
      method,
      redirect: "manual",
      headers: { ...headers, ...(body !== undefined && { "content-type": "application/json" }) },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const name = request.replace(/\/\d\b/, "/N");
    const type = response.headers.get("content-type")?.split(";")[0];
    const text = await response.text();
    facts.push(`${name} answers ${response.status}${type ? ` with ${type}` : ""}`);
    if (type === "application/json") facts.push(...jsonFacts(name, JSON.parse(text)));
    return text;
  }

  return {
    send,

    /** Reads without taking note, since what it finds depends on the moment. */
    peek: async (path: string) => JSON.parse(await (await fetch(origin + path, { headers: SIGNED_IN })).text()),

    async readAll(issues: number[]) {
      const paths = ["status", "status?all", "board?repo=shop", "search?q=Epic", "inbox", "report?days=7"];
      for (const n of issues) paths.push(`issues/${n}`, `issues/${n}/diff`, `issues/${n}/transcript?after=0`);
      for (const path of paths) await send(`GET /api/${path}`);
      for (const [, metric, labels = ""] of (await send("GET /metrics")).matchAll(/^(\w+)\{(.*)\} /gm)) {
        facts.push(...(labels.match(/\w+(?==")/g) ?? []).map((label) => `GET /metrics: ${metric} by ${label}`));
      }
    },

    async tryEdges() {
      for (const path of ["/healthz", "/", "/api/status", "/metrics"])
        await send(`GET ${path} with no token`, undefined, {});
      await send(`GET /?token=${SECRETS.HYDRAFLOW_DASHBOARD_TOKEN}`, undefined, {});
      for (const path of ["issues/99", "status?repo=elsewhere", "report?days=0", "nothing"])
        await send(`GET /api/${path}`);
      await send("POST /api/issues with no title", {});
      const body = JSON.stringify({ repository: { full_name: "acme/other" }, issue: { number: 1 } });
      const signature = createHmac("sha256", SECRETS.HYDRAFLOW_WEBHOOK_SECRET).update(body).digest("hex");
      const signed = {
        github: { "x-github-event": "issues", "x-hub-signature-256": `sha256=${signature}` },
        gitea: { "x-gitea-event": "issues", "x-gitea-signature": signature },
      };
      for (const [forge, headers] of Object.entries(signed)) {
        await send(`POST /webhooks/${forge} for another repository`, body, headers);
        await send(`POST /webhooks/${forge} with no signature`, body, {});
      }
    },

    /** Follows the server-sent events until the server stops. */
    async follow() {
      const { body } = await fetch(`${origin}/api/events`, { headers: SIGNED_IN });
      let text = "";
      const add = new WritableStream<string>({
        write(chunk) {
          text += chunk;
        },
      });
      body
        ?.pipeThrough(new TextDecoderStream())
        .pipeTo(add)
        .catch(() => {});
      return {
        text: () => text,
        // Changes that come together are sent as one, so a null that was there for a moment may not be seen.
        facts: () =>
          [...text.matchAll(/^event: (\w+)\ndata: (.*)\n/gm)]
            .flatMap(([, event, data = ""]) => jsonFacts(`GET /api/events, ${event}`, JSON.parse(data)))
            .filter((fact) => !fact.endsWith(" is null")),
      };
    },
  };
}
