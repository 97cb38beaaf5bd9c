import { isUtf8 } from "node:buffer";
import { UsageError } from "../domain/errors.ts";

export interface Decoding {
  /** The encoding of any text that has no byte-order mark. */
  encoding?: string;
  /** The encoding of text that is not Unicode, in place of Windows-1252. */
  fallback?: string;
  warn(message: string): void;
}

/** Throws unless the WHATWG Encoding Standard has a decoder for this name. */
export async function checkEncoding(name: string): Promise<void> {
  const { normalizeEncoding } = await import("@exodus/bytes/encoding-lite.js");
  // The standard maps a few retired names to "replacement", which decodes nothing.
  if ((normalizeEncoding(name) ?? "replacement") !== "replacement") return;
  throw new UsageError(
    `--encoding ${JSON.stringify(name)} is not a known encoding. ` +
      "Give a name such as utf-8, utf-16le, windows-1251, iso-8859-2, shift_jis or gbk.",
  );
}

/** A byte-order mark overrides every option. `name` is what the warning calls the text. */
export async function decode(bytes: Uint8Array, name: string, { encoding, fallback, warn }: Decoding): Promise<string> {
  // Every command reads settings, so the large tables for East Asian encodings are loaded only with `--encoding`.
  const { getBOMEncoding, legacyHookDecode } =
    (encoding ?? fallback) ? await import("@exodus/bytes/encoding.js") : await import("@exodus/bytes/encoding-lite.js");
  const isUnicode = getBOMEncoding(bytes) !== null || isUtf8(bytes);
  const chosen = encoding ?? (isUnicode ? "utf-8" : fallback);
  if (chosen === undefined) {
    warn(
      `${name} is not UTF-8, so it was read as Windows-1252, which garbles text in any other encoding. ` +
        "Save it as UTF-8, or pass --encoding with its encoding, such as --encoding windows-1251.",
    );
  }
  const text = legacyHookDecode(bytes, chosen ?? "windows-1252");
  if (text.includes("\0")) {
    warn(`${name} holds NUL characters, as UTF-16 without a byte-order mark does. If it is that, save it as UTF-8.`);
  } else if (text.includes("\uFFFD") && !isUtf8(bytes)) {
    warn(`${name} has bytes that are not valid in its encoding, which were read as \uFFFD. Save it as UTF-8.`);
  }
  return text;
}
