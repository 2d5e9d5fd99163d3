import { expect } from "vitest";

/** GitHub enforces these on its merge button by itself. */
const LEFT_TO_GITHUB = ["merge-state", "behind"];

export function hasGateCheck(seed) {
  return seed % 4 >= 2;
}

/** `truth` has the check from before Pullwire was made to read, which could put it right. */
export async function gateCheckIsTrue({ stack, seed, watcher, obstacles }, subject, { truth }) {
  if (!hasGateCheck(seed) || truth.state !== "open") return;

  const { pull } = subject;
  const check = truth.gateCheck;
  expect(check, "its check").toBeDefined();

  const isHeld = [...obstacles.standing(), ...subject.obstacles.standing()].some(
    ({ kind }) => kind === "freeze" || kind === "hold-label",
  );
  const isObstructed = isHeld || truth.ci !== "passing" || !truth.mergeable;
  if (isObstructed) expect(check.conclusion, "its check, by what GitHub shows").not.toBe("success");

  const headers = { authorization: `Bearer ${watcher.token}` };
  const page = await fetch(`${stack.url}/api/dashboard/pulls/${pull.repo}/${pull.number}`, { headers });
  const codes = (await page.json()).gate.flatMap(({ reasons }) => reasons.map(({ code }) => code));
  const refusals = codes.filter((code) => !LEFT_TO_GITHUB.includes(code));

  expect(check.conclusion === "success", `whether "${check.output.title}" is green, with [${refusals}]`).toBe(
    refusals.length === 0,
  );
}
