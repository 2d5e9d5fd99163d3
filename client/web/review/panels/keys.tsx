import type { VNode } from "preact";
import { Dialog } from "../../ui/dialog.tsx";
import { SHORTCUTS, type Shortcut } from "../shortcuts.ts";
import { Dismiss } from "./dismiss.tsx";

const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

const GROUPS: Record<string, Pick<Shortcut, "keys" | "does">[]> = {
  ...SHORTCUTS,
  "In a note": [
    { keys: ["Alt+1", "Alt+2", "Alt+3"], does: "Its kind" },
    { keys: ["Esc", "$mod+Enter"], does: "Done" },
  ],
};

export function KeysDialog({ onClose }: { onClose(): void }): VNode {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <Dismiss onClose={onClose} />
      <div class="key-groups">
        {Object.entries(GROUPS).map(([group, shortcuts]) => (
          <section key={group}>
            <h3>{group}</h3>
            <dl>
              {shortcuts.map(({ keys, does }) => (
                <div key={does}>
                  <dt>{does}</dt>
                  <dd>
                    {keys.map((key) => (
                      <kbd key={key}>{key.replace("$mod", MOD).replace("Shift+", "⇧ ").replace("+", " ")}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
