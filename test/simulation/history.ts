/**
 * When conditions such as a hold or a failed check began and ended. Each change is a request that takes effect at
 * some unknown moment before its answer, so a condition counts only for the time in which it certainly stood.
 */
export class History {
  #beginnings = [];
  #endings = [];

  /** The condition begins only if the request gives an answer, which is passed on. */
  async begin(kind, request) {
    const sentAt = Date.now();
    const answer = await request();

    if (answer) this.#beginnings.push({ kind, sentAt, answeredAt: Date.now(), answer });
    return answer;
  }

  /** A request that fails may still have ended them. */
  async end(kinds, request) {
    const ending = { kinds, sentAt: Date.now(), answeredAt: Infinity };
    this.#endings.push(ending);

    try {
      return await request();
    } finally {
      ending.answeredAt = Date.now();
    }
  }

  /** The conditions that certainly stood for all of this time, oldest first. By default, those that stand now. */
  standing(from = Infinity, until = Infinity) {
    const mayEnd = (beginning, ending) =>
      ending.kinds.includes(beginning.kind) && ending.answeredAt >= beginning.sentAt && ending.sentAt <= until;

    return this.#beginnings.filter(
      (beginning) => beginning.answeredAt < from && !this.#endings.some((ending) => mayEnd(beginning, ending)),
    );
  }
}
