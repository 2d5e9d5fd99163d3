import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

/** Text to paste somewhere else. */
export function Snippet({ text, label }: { text: string; label: string }): VNode {
  const [copied, setCopied] = useState<string>();

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(text);
  }

  return (
    <div class="snippet">
      <pre>{text}</pre>
      <button type="button" class="button quiet square" aria-label={`Copy ${label}`} onClick={copy}>
        {copied === text ? <Icon name="check" tone="green" /> : <Icon name="copy" />}
      </button>
    </div>
  );
}
