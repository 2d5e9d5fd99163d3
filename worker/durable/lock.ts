/** Lets operations run one at a time. An object takes other calls whenever one awaits GitHub, so they must ask. */
export class Turn {
  #last: Promise<unknown> = Promise.resolve();

  take<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#last.then(operation);
    this.#last = result.catch(() => undefined);

    return result;
  }
}
