import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { messageOf } from "../../local/errors.ts";
import { announce } from "../live.ts";
import { Button, IconButton } from "./button.tsx";
import type { IconName } from "./icon.tsx";
import { ErrorNotice } from "./status.tsx";

interface DialogProps {
  title: string;
  /** Adds a button that closes it, since a phone has no Escape key. */
  closeLabel?: string;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, closeLabel, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();

  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();

    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);

  return (
    <dialog class="dialog" ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <h2 id={heading}>{title}</h2>
      {closeLabel && <IconButton icon="close" label={closeLabel} onClick={onClose} />}
      {children}
    </dialog>
  );
}

interface ActionProps {
  /** The button that opens it. */
  label: string;
  /** Shown in place of the label. */
  icon?: IconName;
  title: string;
  confirm?: string;
  look?: "primary" | "danger";
  startsOpen?: boolean;
  run(form: FormData): Promise<unknown>;
  children: ComponentChildren;
}

/** A button that asks before it acts. A refusal is shown beside what was typed, which stays. */
export function Action(props: ActionProps): VNode {
  const [open, setOpen] = useState(props.startsOpen ?? false);
  const { label, icon, look } = props;
  const show = (): void => setOpen(true);

  return (
    <>
      {icon ? (
        <IconButton icon={icon} label={label} onClick={show} />
      ) : (
        <Button label={label} look={look === "primary" ? look : undefined} onClick={show} />
      )}
      {open && <ActionDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function ActionDialog({ label, title, confirm, look, run, children, onClose }: ActionProps & DialogProps): VNode {
  const attempt = useAttempt();

  async function submit(form: HTMLFormElement): Promise<void> {
    await run(new FormData(form));
    announce();
    onClose();
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const form = event.currentTarget;
          void attempt.run(() => submit(form));
        }}
      >
        {children}
        {attempt.error && <ErrorNotice>{attempt.error}</ErrorNotice>}
        <footer>
          <Button label="Cancel" onClick={onClose} />
          <button type="submit" class={`button ${look ?? "primary"}`} disabled={attempt.busy}>
            {confirm ?? label}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

interface Attempt {
  busy?: boolean;
  error?: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The state of a button that calls the server. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<Omit<Attempt, "run">>({});

  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error: messageOf(error) });
    }
  }

  return { ...state, run };
}
