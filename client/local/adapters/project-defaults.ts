import type { Adapter } from "./adapter.ts";

export const monitorDefaults: Adapter = {
  tools: ["pr_monitor"],

  async call({ input, project }, next) {
    if (input.action !== "start") return next(input);

    const { reviewers: _reviewers, ...defaults } = await project();
    return next({ ...defaults, ...input });
  },
};

export const defaultReviewers: Adapter = {
  tools: ["review_create", "pr_request_review"],
  call: async ({ input, project }, next) => next({ reviewers: (await project()).reviewers, ...input }),
};
