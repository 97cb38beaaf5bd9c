import { randomBytes } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";

/** A valid grey PNG. With `noise` it has about a byte for each pixel, and else it is tiny. */
export function png(width: number, height: number, noise = false) {
  const number = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  const rows = (noise ? randomBytes : Buffer.alloc)((width + 1) * height);
  // Each row starts with its filter.
  for (let row = 0; row < height; row++) rows[row * (width + 1)] = 0;
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([number(width), number(height), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(rows, { level: noise ? 0 : 1 })),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
