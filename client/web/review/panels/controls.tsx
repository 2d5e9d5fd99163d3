import type { VNode } from "preact";
import { Icon } from "../../ui/icon.tsx";

interface Props<Value> {
  label: string;
  choices: { value: Value; label: string; tone?: string }[];
  value: Value;
  onChange(value: Value): void;
}

export function Switch<Value extends string>({ label, choices, value, onChange }: Props<Value>): VNode {
  return (
    <fieldset class="segments switch" aria-label={label}>
      {choices.map((choice) => (
        <button
          key={choice.value}
          type="button"
          data-tone={choice.tone}
          aria-pressed={choice.value === value}
          onClick={() => onChange(choice.value)}
        >
          {choice.label}
        </button>
      ))}
    </fieldset>
  );
}

/** A phone has no Escape key. */
export function Dismiss({ onClose }: { onClose(): void }): VNode {
  return (
    <button type="button" class="button quiet square dismiss" aria-label="Back to the code" onClick={onClose}>
      <Icon name="plus" />
    </button>
  );
}
