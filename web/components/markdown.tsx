import { memo, type ReactElement, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { withoutControls } from "../../src/domain/text/commit-message.ts";
import "./markdown.css";

/** Allows only absolute URLs. A relative one would point into the dashboard, which its author cannot have meant. */
function outsideUrl(url: string): string | undefined {
  return /^(https?:\/\/|mailto:)/i.test(url) ? url : undefined;
}

function OutsideLink({ href, children }: { href?: string; children?: ReactNode }): ReactElement {
  if (!href) return <span>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}

/** Headings in issues and agents' text are rendered as paragraphs, to keep them out of the page's outline. */
function Heading({ children }: { children?: ReactNode }): ReactElement {
  return <p className="markdown-heading">{children}</p>;
}

const COMPONENTS: Components = {
  ...{ h1: Heading, h2: Heading, h3: Heading, h4: Heading, h5: Heading, h6: Heading },
  a: OutsideLink,
  // Loading an image would leak the reader's address to its host, with any data that an agent put in the URL.
  img: ({ src, alt }) => <OutsideLink href={src}>{alt ? `Image: ${alt}` : "Image"}</OutsideLink>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};

/** Text from issues and agents. Raw HTML is shown as the text it is. */
export const Markdown = memo(function Markdown({ children }: { children: string }): ReactElement {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS} urlTransform={outsideUrl}>
        {withoutControls(children)}
      </ReactMarkdown>
    </div>
  );
});
