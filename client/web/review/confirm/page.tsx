import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useRoute } from "preact-iso";
import type { ConfirmationState } from "../../../../worker/contract.ts";
import { api, messageOf } from "../../api.ts";
import { Who } from "../../ui/avatar.tsx";
import { Icon } from "../../ui/icon.tsx";
import { useAttempt } from "../../ui/use-attempt.ts";
import { plain } from "../plain.tsx";
import { Unavailable } from "../unavailable.tsx";
import { PassageView } from "./passage.tsx";

const POLL_EVERY = 1000;

export function ConfirmPage(): VNode {
  const path = `/api/confirmations/${encodeURIComponent(useRoute().params.id ?? "")}`;
  const [confirmation, setConfirmation] = useState<ConfirmationState>();
  const [failure, setFailure] = useState<string>();
  const { busy, error, run } = useAttempt();

  useEffect(() => {
    if (confirmation && confirmation.state !== "performing") return;

    const load = (): unknown =>
      api<ConfirmationState>(path).then(setConfirmation, (cause) => setFailure(messageOf(cause)));
    const timer = setTimeout(load, confirmation ? POLL_EVERY : 0);
    return () => clearTimeout(timer);
  }, [path, confirmation]);

  useEffect(() => {
    document.title = "Confirm · Pullwire";
  }, []);

  if (!confirmation || failure) return <Unavailable title="This request cannot be opened" failure={failure} />;

  const { agent, digest, headSha, shown, state, answer } = confirmation;
  const disabled = busy || state !== "pending";
  const send = (action: string) => (): Promise<void> =>
    run(async () => setConfirmation(await api<ConfirmationState>(`${path}/${action}`, { body: { digest } })));

  return (
    <main class="confirm">
      <header>
        <p class="muted">
          <Who name={agent} /> asks to do this in your name
        </p>
        <h1>{plain(shown.title)}</h1>
        {shown.link && (
          <a class="link" href={shown.link.url} target="_blank" rel="noreferrer">
            {plain(shown.link.text)}
          </a>
        )}
      </header>

      <dl>
        {[...shown.facts, ...(headSha ? [{ label: "Commit", value: headSha.slice(0, 12) }] : [])].map(
          ({ label, value }) => (
            <div key={label}>
              <dt>{plain(label)}</dt>
              <dd>{plain(value)}</dd>
            </div>
          ),
        )}
      </dl>
      {shown.passages.map((passage) => (
        <PassageView key={passage} passage={passage} />
      ))}

      <footer>
        {shown.warning && !answer && (
          <p class="notice" data-tone="amber">
            <Icon name="alert" />
            <span>{plain(shown.warning)}</span>
          </p>
        )}
        {error && (
          <p class="notice" data-tone="red" role="alert">
            {error}
          </p>
        )}
        {answer ? (
          <Outcome answer={answer} />
        ) : (
          <>
            <span class="muted">{disabled ? "Working…" : "Nothing happens until you confirm."}</span>
            <button type="button" class="button" disabled={disabled} onClick={send("decline")}>
              Decline
            </button>
            <button type="button" class="button primary" disabled={disabled} onClick={send("confirm")}>
              {shown.button}
            </button>
          </>
        )}
      </footer>
    </main>
  );
}

function Outcome({ answer: { status, message, url } }: { answer: NonNullable<ConfirmationState["answer"]> }): VNode {
  const tone = status === "done" ? "green" : status === "declined" ? "neutral" : "amber";

  return (
    <p class="notice" data-tone={tone} role="status">
      <Icon name={status === "done" ? "passed" : "alert"} />
      <span>
        {message}{" "}
        {url && (
          <a class="link" href={url} target="_blank" rel="noreferrer">
            See it on GitHub
          </a>
        )}
      </span>
    </p>
  );
}
