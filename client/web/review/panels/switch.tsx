import type { VNode } from "preact";

interface Props<Value> {
  label: string;
  choices: { value: Value; label: string; tone?: string }[];
  value: Value;
  onChange(value: Value): void;
}

export function Switch<Value extends string>({ label, choices, value, onChange }: Props<Value>): VNode {
  return (
    <fieldset class="switch" aria-label={label}>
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
