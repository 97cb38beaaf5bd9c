import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "../components/button.tsx";
import { Empty } from "../components/empty.tsx";

/** A page's code is fetched on first use, which fails while the server is down, and after an upgrade. */
export class PageBoundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override render(): ReactNode {
    if (!this.state.failed) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <Empty icon={TriangleAlert} title="This page could not be shown" action={reload}>
        HydraFlow may have stopped, or been upgraded since this tab was opened.
      </Empty>
    );
  }
}
