import type { JSX } from "preact";

export function ConfirmPage(): JSX.Element {
  return <p role="status">Loading…</p>;
}
