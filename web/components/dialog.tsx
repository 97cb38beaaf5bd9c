import { X } from "lucide-react";
import { type ReactElement, type ReactNode, useEffect, useRef } from "react";
import { Button } from "./button.tsx";
import "./dialog.css";

interface DialogProps {
  title: string;
  open: boolean;
  /** It takes nearly the whole window. */
  large?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** The browser's own modal, which holds the focus, closes on Escape and hands the focus back. */
export function Dialog({ title, open, large, onClose, children }: DialogProps): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => (open ? dialog.current?.showModal() : dialog.current?.close()), [open]);
  return (
    <dialog ref={dialog} className="dialog" data-large={large} aria-label={title} onClose={() => open && onClose()}>
      {open && (
        <>
          <h2>{title}</h2>
          <div className="dialog-body">{children}</div>
          <Button variant="quiet" className="dialog-close" aria-label="Close" onClick={onClose}>
            <X size={16} />
          </Button>
        </>
      )}
    </dialog>
  );
}
