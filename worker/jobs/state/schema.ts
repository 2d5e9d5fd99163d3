import { z } from "zod";
import { outbox, record } from "../../durable/schema.ts";
import { jobRecordsSchema, listingSchema, noJobs } from "../rules/records.ts";

/** What a pull request's object stores of its jobs. */
export const schema = {
  jobs: record("jobs", jobRecordsSchema, noJobs),
  publishedJobs: record("published-jobs", z.object({ version: z.number(), content: z.string().optional() }), {
    version: 0,
  }),
  jobListings: outbox("job listings", listingSchema),
};
