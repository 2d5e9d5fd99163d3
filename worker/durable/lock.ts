/** Lets operations run one at a time. An object takes other calls whenever one awaits GitHub, so they must ask. */
export class Lock {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#last.then(operation);
    this.#last = result.catch(() => undefined);

    return result;
  }
}
