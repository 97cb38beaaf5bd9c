import type { AgentReport, AgentRequest } from "../ports/agent.ts";
import type { Adapter, McpLink } from "./adapter.ts";
import { QUOTED_LENGTH, shorten } from "./output.ts";

/** Providers have no common code for it. Codex can make an image larger than it was. */
const REFUSED_IMAGE = /\b(images?|image_url|vision|multi-?modal|413|too.large)\b/i;

/**
 * Runs an agent with the images. A provider can still refuse one, for damage deep in the file or a model that
 * takes only text. That would fail every run of the issue, so the run starts again with the files alone.
 */
export async function runWithImages(
  adapter: Adapter,
  request: AgentRequest,
  servers: readonly McpLink[],
): Promise<AgentReport> {
  const wanted = adapter.showsImages && request.attachments?.length;
  const images = wanted ? await (await import("./images.ts")).imagesOf(request) : [];
  let [modelReplied, guided] = [false, false];
  const report = await adapter.run({
    ...{ ...request, servers, images },
    onTranscript: (line) => {
      modelReplied ||= line.kind === "text" || line.kind === "tool";
      request.onTranscript(line);
    },
    onSteerable: (send) =>
      request.onSteerable?.((text) => {
        guided = true;
        return send(text);
      }),
  });
  const reason = "reason" in report.result ? report.result.reason : "";
  if (images.length === 0 || modelReplied || !REFUSED_IMAGE.test(reason)) return report;
  // Only a new prompt would hold the guidance.
  if (guided) return { ...report, result: { kind: "stopped" } };
  const text = `Starting again, with the images given only as files. ${shorten(reason, QUOTED_LENGTH)}`;
  request.onTranscript({ kind: "note", text });
  return adapter.run({ ...request, servers, images: [] });
}
