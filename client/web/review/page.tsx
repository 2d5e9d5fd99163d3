import type { JSX } from "preact";

export function ReviewPage(): JSX.Element {
  return <p role="status">Loading…</p>;
}
