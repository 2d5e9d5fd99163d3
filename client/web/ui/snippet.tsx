import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

/** Text to paste somewhere else. */
export function Snippet({ text, label }: { text: string; label: string }): VNode {
  const [copied, setCopied] = useState<string>();
  const shown = useRef<HTMLPreElement>(null);

  /** Where the browser refuses the clipboard, the text is selected, to be copied by hand. */
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(text);
    } catch {
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
    }
  }

  return (
    <div class="snippet">
      <pre ref={shown}>{text}</pre>
      <button type="button" class="button quiet square" aria-label={`Copy ${label}`} onClick={copy}>
        {copied === text ? <Icon name="check" tone="green" /> : <Icon name="copy" />}
      </button>
    </div>
  );
}
