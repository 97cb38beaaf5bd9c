import { z } from "zod";
import { imageTypeByName } from "../../domain/attached-files.ts";
import { LastingError, messageOf, UsageError } from "../../domain/errors.ts";
import type { NewAttachment } from "../../domain/issue.ts";
import { type Client, parse } from "./client.ts";
import { assetSchema, type GiteaAsset } from "./schemas.ts";

const MEBIBYTE = 2 ** 20;

const limitsSchema = z.object({ enabled: z.boolean(), allowed_types: z.string(), max_size: z.number() });

/** Asked before anything is written, since an issue that has been filed cannot be taken back. */
export async function assertAccepted(client: Client, files: readonly NewAttachment[]): Promise<void> {
  if (files.length === 0) return;
  const limits = await client.get("~/settings/attachment", limitsSchema);
  for (const file of files) {
    const why = whyRefused(file, limits);
    if (why) throw new UsageError(`${file.name} cannot be attached, so nothing was written. ${why}`);
  }
}

function whyRefused(file: NewAttachment, limits: z.infer<typeof limitsSchema>): string | undefined {
  if (!limits.enabled) return "This Gitea has attachments turned off.";
  if (limits.max_size > 0 && file.bytes.length > limits.max_size * MEBIBYTE)
    return `This Gitea takes up to ${limits.max_size} MB.`;
  const types = limits.allowed_types.toLowerCase().match(/[^\s,|]+/g) ?? [];
  // A media type, such as image/*, is for the server to judge.
  const mayPass = (type: string): boolean => type.includes("/") || file.name.toLowerCase().endsWith(type);
  return types.length === 0 || types.some(mayPass) ? undefined : `This Gitea takes only ${types.join(" ")}.`;
}

/** Attaches all of the files to the issue, or takes back those that it did. */
export async function upload(client: Client, number: number, files: readonly NewAttachment[]): Promise<GiteaAsset[]> {
  const path = `/issues/${number}/assets`;
  const assets: GiteaAsset[] = [];
  for (const { name, bytes } of files) {
    const form = new FormData();
    form.set("attachment", new Blob([bytes.slice()]), name);
    try {
      // The form would turn a quote in the name into %22.
      assets.push(parse(await client.send("POST", `${path}?name=${encodeURIComponent(name)}`, form), assetSchema));
    } catch (error) {
      const left: string[] = [];
      for (const asset of assets) {
        const reply = await client.send("DELETE", `${path}/${asset.id}`).catch(() => undefined);
        if (!reply?.ok) left.push(asset.name);
      }
      const remains = left.length > 0 ? ` These are still attached: ${left.join(", ")}.` : "";
      throw new LastingError(`${name} could not be attached. ${messageOf(error)}${remains}`);
    }
  }
  return assets;
}

export function linkTo({ name, uuid }: GiteaAsset): string {
  return `${imageTypeByName(name) ? "!" : ""}[${name.replace(/[^\p{L}\p{N} ._-]/gu, "_").slice(-200)}](/attachments/${uuid})`;
}
