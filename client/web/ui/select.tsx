import type { VNode } from "preact";
import { Icon } from "./icon.tsx";

interface Props {
  label: string;
  value: string | undefined;
  options: string[];
  onChange(value: string): void;
}

/** A filter that looks like a chip and is a native select, so that keyboards and phones need nothing more. */
export function FilterSelect({ label, value, options, onChange }: Props): VNode {
  const choices = value && !options.includes(value) ? [value, ...options] : options;

  return (
    <span class="filter" data-set={Boolean(value)}>
      <span class="truncate" aria-hidden="true">
        {value || label}
      </span>
      <Icon name="down" />
      <select aria-label={label} value={value ?? ""} onChange={(event) => onChange(event.currentTarget.value)}>
        <option value="">Any {label.toLowerCase()}</option>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    </span>
  );
}
