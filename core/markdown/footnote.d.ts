declare module "markdown-it-footnote" {
  export default function footnote(parser: import("markdown-it").MarkdownIt): void;
}
