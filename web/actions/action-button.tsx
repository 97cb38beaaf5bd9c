import type { ComponentProps, ReactElement } from "react";
import { Button } from "../components/button.tsx";

interface ActionButtonProps extends Omit<ComponentProps<typeof Button>, "disabled" | "onClick"> {
  ready: boolean;
  /** Left out where the button submits a form. */
  onPress?(): void;
}

/** While it is not ready it does nothing. It is not `disabled`, which would take the keyboard's focus from it. */
export function ActionButton({ ready, onPress, ...rest }: ActionButtonProps): ReactElement {
  return (
    <Button
      {...rest}
      aria-disabled={!ready}
      onClick={(event) => (ready ? onPress?.() : event.preventDefault())}
      // A key that is held down would press it again and again.
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
    />
  );
}
