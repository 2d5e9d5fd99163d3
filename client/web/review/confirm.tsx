import { diffWordsWithSpace } from "diff";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useRoute } from "preact-iso";
import type { ConfirmationState, Passage } from "../../../worker/contract.ts";
import { messageOf } from "../../local/errors.ts";
import { api, isTemporary } from "../api.ts";
import { withLocalTimes } from "../format.ts";
import { Button, ErrorNotice, ExternalLink, Notice, Unavailable, useAttempt, Who } from "../ui/index.ts";
import { useTitle } from "../url.ts";
import { plain } from "./plain.tsx";

const POLL_EVERY = 1000;

export function ConfirmPage(): VNode {
  const path = `/api/confirmations/${encodeURIComponent(useRoute().params.id ?? "")}`;
  const [confirmation, setConfirmation] = useState<ConfirmationState>();
  const [failure, setFailure] = useState<string>();
  const { busy, error, run } = useAttempt();

  useEffect(() => {
    if (confirmation && confirmation.state !== "performing") return;

    // What is being done goes on, so a lost answer is asked for again.
    const fail = (cause: unknown): void =>
      confirmation && isTemporary(cause) ? setConfirmation({ ...confirmation }) : setFailure(messageOf(cause));
    const load = (): unknown => api<ConfirmationState>(path).then(setConfirmation, fail);
    const timer = setTimeout(load, confirmation ? POLL_EVERY : 0);
    return () => clearTimeout(timer);
  }, [path, confirmation]);

  useTitle("Confirm");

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
        {shown.link && <ExternalLink class="link" href={shown.link.url} label={plain(shown.link.text)} />}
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
        {shown.warning && !answer && <Notice>{plain(shown.warning)}</Notice>}
        {error && <ErrorNotice>{error}</ErrorNotice>}
        {answer ? (
          <Outcome answer={answer} />
        ) : (
          <>
            <span class="muted">{disabled ? "Working…" : "Nothing happens until you confirm."}</span>
            <Button label="Decline" disabled={disabled} onClick={send("decline")} />
            <Button label={shown.button} look="primary" disabled={disabled} onClick={send("confirm")} />
          </>
        )}
      </footer>
    </main>
  );
}

function Outcome({ answer: { status, message, url } }: { answer: NonNullable<ConfirmationState["answer"]> }): VNode {
  const tone = status === "done" ? "green" : status === "declined" ? "neutral" : "amber";

  return (
    <Notice tone={tone} icon={status === "done" ? "passed" : "alert"} role="status">
      {withLocalTimes(message)} {url && <ExternalLink class="link" href={url} label="See it on GitHub" />}
    </Notice>
  );
}

/** Texts that differ by more words than this are shown side by side, unmarked. */
const MAX_EDITS = 500;

function PassageView({ passage: { label, text, original = text } }: { passage: Passage }): VNode {
  return (
    <section class="passage">
      <h2>{plain(label)}</h2>
      {original === text ? <p>{plain(text)}</p> : <Comparison original={original} text={text} />}
    </section>
  );
}

function Comparison({ original, text }: { original: string; text: string }): VNode {
  const pieces = diffWordsWithSpace(original, text, { maxEditLength: MAX_EDITS });
  const before = pieces?.map(
    ({ added, removed, value }) => !added && (removed ? <del>{plain(value)}</del> : plain(value)),
  );
  const after = pieces?.map(
    ({ added, removed, value }) => !removed && (added ? <ins>{plain(value)}</ins> : plain(value)),
  );

  return (
    <div class="comparison">
      <div>
        <h3>You wrote</h3>
        <p>{original ? (before ?? plain(original)) : <em class="muted">Nothing: your agent added this.</em>}</p>
      </div>
      <div>
        <h3>Will be posted</h3>
        <p>{text ? (after ?? plain(text)) : <em class="muted">Nothing: your agent left this out.</em>}</p>
      </div>
    </div>
  );
}
