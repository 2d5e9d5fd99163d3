import type { VNode } from "preact";

function hueOf(login: string): number {
  return [...login].reduce((hue, character) => (hue * 31 + (character.codePointAt(0) ?? 0)) % 360, 7);
}

/** An initial, since a picture would be a request to GitHub. An agent has its person's colour. */
function Avatar({ name }: { name: string }): VNode {
  const [login = ""] = name.split("/");

  return (
    <span
      class="avatar"
      style={{ "--hue": hueOf(login) }}
      data-initial={login.charAt(0)}
      data-bot={login.endsWith("[bot]")}
      aria-hidden="true"
    />
  );
}

export function Who({ name }: { name: string }): VNode {
  return (
    <span class="who" title={name}>
      <Avatar name={name} />
      <span class="truncate">{name.replace(/\[bot]$/, "")}</span>
    </span>
  );
}
