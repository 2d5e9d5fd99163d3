import type { ContentfulStatusCode } from "hono/utils/http-status";

/** A refusal in GitHub's words. */
export class Refusal extends Error {
  readonly status: ContentfulStatusCode;
  readonly errors: unknown[] | undefined;

  constructor(status: ContentfulStatusCode, message: string, errors?: unknown[]) {
    super(message);
    this.status = status;
    this.errors = errors;
  }

  get body(): object {
    const { message, errors, status } = this;
    return { message, errors, documentation_url: "https://docs.github.com/rest", status: String(status) };
  }
}

/** GitHub would have answered, but the sandbox cannot. */
export class Unimplemented extends Refusal {
  constructor(what: string) {
    super(501, `The sandbox does not implement ${what}. Add it under sandbox/.`);
  }
}

export function found<T>(value: T | undefined, message = "Not Found"): T {
  if (value === undefined) throw new Refusal(404, message);
  return value;
}

export const invalid = (resource: string, message: string): Refusal =>
  new Refusal(422, "Validation Failed", [{ resource, code: "custom", message }]);

export const invalidField = (resource: string, field: string, code = "invalid"): Refusal =>
  new Refusal(422, "Validation Failed", [{ resource, code, field }]);

export const unprocessable = (message: string): Refusal => new Refusal(422, "Unprocessable Entity", [message]);
