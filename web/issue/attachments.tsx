import { Paperclip } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import {
  type AttachedFile,
  imageTypeByName,
  isTooLarge,
  SIZE_LIMIT,
  sizeText,
} from "../../src/domain/attached-files.ts";
import type { IssueRef } from "../../src/domain/issue.ts";
import { issuePath, keyed } from "../components/format.ts";
import "./attachments.css";

interface AttachmentsProps {
  issue: IssueRef;
  /** Left out for the files of the issue's body. */
  comment?: number;
  files: readonly AttachedFile[];
}

export function Attachments({ issue, comment, files }: AttachmentsProps): ReactNode {
  if (files.length === 0) return null;
  const owner = comment === undefined ? "" : `/comments/${comment}`;
  return (
    <ul aria-label="Attachments" className="attachments">
      {keyed(files).map(([index, file]) => (
        <li key={`${index} ${file.name}`}>
          <Attachment file={file} href={`/api${issuePath(issue, `${owner}/attachments/${index}`)}`} />
        </li>
      ))}
    </ul>
  );
}

function Attachment({ file, href }: { file: AttachedFile; href: string }): ReactElement {
  const { name, size } = file;
  // A file that a text links often has no name but "image", so it is tried too.
  const mayBeImage = imageTypeByName(name) !== undefined || (size === null && !name.includes("."));
  const [broken, setBroken] = useState(false);
  const label = (
    <span>
      <Paperclip size={13} />
      <bdi>{name}</bdi>
    </span>
  );
  return (
    <>
      {isTooLarge(file) ? (
        label
      ) : (
        <a href={href} target="_blank" rel="noreferrer">
          {mayBeImage && !broken && <img src={href} alt="" loading="lazy" onError={() => setBroken(true)} />}
          {label}
        </a>
      )}{" "}
      <span className="muted">
        {size !== null && sizeText(size)}
        {isTooLarge(file) && `, over the limit of ${SIZE_LIMIT}`}
      </span>
    </>
  );
}
