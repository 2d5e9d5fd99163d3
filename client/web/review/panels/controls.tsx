import type { VNode } from "preact";
import { Icon, type IconName } from "../../ui/icon.tsx";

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

interface IconButtonProps {
  icon: IconName;
  label: string;
  title?: string;
  /** Of a button that shows and hides something. */
  expanded?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, title = label, expanded, onClick }: IconButtonProps): VNode {
  return (
    <button
      type="button"
      class="button quiet square"
      aria-label={label}
      title={title}
      aria-expanded={expanded}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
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
