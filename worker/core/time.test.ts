import { expect, test } from "vitest";
import { nextDelay } from "./time.ts";

test.for([
  [{ first: 500, total: 8500 }, [500, 2000, 6000, undefined]],
  [{ first: 250, total: 1250 }, [250, 1000, undefined, undefined]],
  [{ first: 1000, growth: 1, total: 2000 }, [1000, 1000, undefined, undefined]],
  [{ first: 250, growth: 2 }, [250, 500, 1000, 2000]],
])("the delays of %j grow until the time is up", ([backoff, delays]) => {
  expect([0, 1, 2, 3].map((earlier) => nextDelay(backoff, earlier))).toEqual(delays);
});
