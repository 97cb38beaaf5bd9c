import { Paperclip, X } from "lucide-react";
import { type DOMAttributes, type DragEvent, type ReactElement, useRef, useState } from "react";
import { SIZE_LIMIT, sizeText } from "../../src/domain/attached-files.ts";
import { Button } from "../components/button.tsx";
import { keyed } from "../components/format.ts";
import { addFile, type DraftFile, removeFile, useDraftFiles } from "./draft-files.ts";
import "./file-picker.css";

interface Picker {
  files: readonly DraftFile[];
  /** Why the latest files were not added. */
  refusals: readonly string[];
  add(files: FileList | null): Promise<void>;
  /** For the element that takes pasted and dropped files. */
  target: DOMAttributes<HTMLElement> & { "data-dropping": boolean };
}

export function useFilePicker(draft: string): Picker {
  const files = useDraftFiles(draft);
  const [refusals, setRefusals] = useState<readonly string[]>([]);
  const [dropping, setDropping] = useState(false);
  const add = async (picked: FileList | null): Promise<void> => {
    const reasons = await Promise.all([...(picked ?? [])].map((file) => addFile(draft, file)));
    setRefusals(reasons.filter((reason) => reason !== undefined));
  };
  const withFiles =
    (act: (files: FileList) => void) =>
    (event: DragEvent): void => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      act(event.dataTransfer.files);
    };
  const target: Picker["target"] = {
    "data-dropping": dropping,
    onDragOver: withFiles(() => setDropping(true)),
    onDragLeave: () => setDropping(false),
    onDrop: withFiles((dropped) => {
      setDropping(false);
      void add(dropped);
    }),
    onPaste(event): void {
      const { files: pasted, types } = event.clipboardData;
      // Text that is copied from an office program comes with a picture of itself.
      if (pasted.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      void add(pasted);
    },
  };
  return { files, refusals, add, target };
}

export function FilePicker({ picker: { files, refusals, add } }: { picker: Picker }): ReactElement {
  const input = useRef<HTMLInputElement>(null);
  const opener = useRef<HTMLButtonElement>(null);
  const remove = (file: DraftFile): void => {
    removeFile(file);
    opener.current?.focus();
  };
  return (
    <div className="file-picker">
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          void add(target.files);
          // Or picking the same file again would be no change.
          target.value = "";
        }}
      />
      <p className="muted">
        <Button ref={opener} variant="quiet" onClick={() => input.current?.click()}>
          <Paperclip size={14} /> Attach files
        </Button>
        <span>
          <span className="file-picker-ways">or paste or drop them, </span>up to {SIZE_LIMIT} each
        </span>
      </p>
      <div aria-live="polite">
        {files.length > 0 && (
          <ul aria-label="Files to send">
            {files.map((file) => (
              <li key={file.id}>
                <bdi>{file.name}</bdi>
                <span className="muted">{sizeText(file.size)}</span>
                <Button variant="quiet" aria-label={`Remove ${file.name}`} onClick={() => remove(file)}>
                  <X size={14} />
                </Button>
              </li>
            ))}
          </ul>
        )}
      </div>
      {keyed(refusals).map(([key, reason]) => (
        <p key={key} role="alert" className="error">
          {reason}
        </p>
      ))}
    </div>
  );
}
