/** Hands the keyboard back to the code. */
export function focusDiff(): void {
  document.querySelector<HTMLElement>(".diff")?.focus({ preventScroll: true });
}
