import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName, type Tone } from "./icon.tsx";

interface Props {
  label: string;
  look?: "primary" | "danger" | "quiet";
}

type ButtonProps = Props & { disabled?: boolean; onClick(event: MouseEvent): void };

export function Button({ label, look, disabled, onClick }: ButtonProps): VNode {
  return (
    <button type="button" class={`button ${look ?? ""}`} disabled={disabled} onClick={onClick}>
      {label}
    </button>
  );
}

/** `external` opens it in a new tab. */
export function ButtonLink({ label, look, href, external }: Props & { href?: string; external?: boolean }): VNode {
  return (
    <a class={`button ${look ?? ""}`} href={href} {...(external && { target: "_blank", rel: "noreferrer" })}>
      {label}
      {external && <Icon name="external" />}
    </a>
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

interface SwitchProps<Value> {
  label: string;
  choices: { value: Value; label: string; tone?: Tone }[];
  value: Value;
  onChange(value: Value): void;
}

export function Switch<Value extends string>({ label, choices, value, onChange }: SwitchProps<Value>): VNode {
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

/** A link to GitHub, which opens in a new tab. */
export function ExternalLink({
  href,
  label,
  class: look,
}: {
  href?: string;
  label: ComponentChildren;
  class?: string;
}): VNode {
  return (
    <a class={look} href={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  );
}
