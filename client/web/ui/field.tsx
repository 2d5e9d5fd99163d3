import type { InputHTMLAttributes, VNode } from "preact";
import { useId } from "preact/hooks";
import { useUrlState } from "../url.ts";
import { Icon } from "./icon.tsx";

type InputProps = Omit<InputHTMLAttributes<HTMLInputElement>, "type" | "role" | "list">;
type TextProps = InputProps & { label: string; type?: "url" | "time"; suggestions?: string[] };

export function TextField({ label, suggestions, ...input }: TextProps): VNode {
  const list = useId();

  return (
    <label class="field">
      <span>{label}</span>
      <input class="input" list={suggestions && list} {...input} />
      {suggestions && <datalist id={list}>{optionsOf(suggestions)}</datalist>}
    </label>
  );
}

type Option = string | { value: string; label: string };

function optionsOf(options: Option[]): VNode[] {
  return options.map((option) => {
    const { value, label } = typeof option === "string" ? { value: option, label: option } : option;
    return (
      <option key={value} value={value}>
        {label}
      </option>
    );
  });
}

interface SelectProps {
  label: string;
  name: string;
  options: Option[];
  value?: string;
  required?: boolean;
  onChange?(value: string): void;
}

export function SelectField({ label, options, onChange, ...select }: SelectProps): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <select class="input" onChange={(event) => onChange?.(event.currentTarget.value)} {...select}>
        {optionsOf(options)}
      </select>
    </label>
  );
}

interface FilterProps {
  /** The URL's parameter that holds it. */
  name: string;
  label: string;
  options: string[];
}

/** A filter that looks like a chip and is a native select, so that keyboards and phones need nothing more. */
export function FilterSelect({ name, label, options }: FilterProps): VNode {
  const { query, change } = useUrlState();
  const value = query[name];
  const choices = value && !options.includes(value) ? [value, ...options] : options;

  return (
    <span class="filter" data-set={Boolean(value)}>
      <span class="truncate" aria-hidden="true">
        {value || label}
      </span>
      <Icon name="down" />
      <select
        aria-label={label}
        value={value ?? ""}
        onChange={(event) => change({ [name]: event.currentTarget.value })}
      >
        <option value="">Any {label.toLowerCase()}</option>
        {optionsOf(choices)}
      </select>
    </span>
  );
}
