import type { ComponentProps, ReactElement } from "react";
import "./button.css";

interface ButtonProps extends ComponentProps<"button"> {
  variant?: "default" | "primary" | "quiet" | "danger";
}

export function Button({ variant = "default", className = "", ...rest }: ButtonProps): ReactElement {
  return <button type="button" className={`button button-${variant} ${className}`} {...rest} />;
}
