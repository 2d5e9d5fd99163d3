import { expect, test } from "vitest";
import { nextDigest, outsideQuietHours } from "./schedule.ts";

const timeZone = "Europe/Berlin";

test.for([
  ["later that day", "09:00", "2027-01-04T06:30:10+01:00", "2027-01-04T09:00+01:00"],
  ["the day after one was sent", "09:00", "2027-01-04T09:00:02+01:00", "2027-01-05T09:00+01:00"],
  ["at midnight", "00:00", "2027-01-04T23:59:59+01:00", "2027-01-05T00:00+01:00"],
  ["after the clocks go forward", "09:00", "2027-03-27T09:00:02+01:00", "2027-03-28T09:00+02:00"],
  ["after the clocks go back", "09:00", "2027-10-30T09:00:02+02:00", "2027-10-31T09:00+01:00"],
  ["at a time that is skipped", "02:30", "2027-03-27T02:30:02+01:00", "2027-03-28T03:30+02:00"],
  ["once at a time that comes twice", "02:30", "2027-10-31T02:30:02+02:00", "2027-11-01T02:30+01:00"],
])("a digest is due %s", ([, digestAt, after, expected]) => {
  expect(nextDigest({ timeZone, digestAt }, Date.parse(after))).toBe(Date.parse(expected));
});

test.for([
  ["22:00", "08:00", "2027-01-04T21:59:59+01:00", "2027-01-04T21:59:59+01:00"],
  ["22:00", "08:00", "2027-01-04T22:00+01:00", "2027-01-05T08:00+01:00"],
  ["22:00", "08:00", "2027-01-05T00:10+01:00", "2027-01-05T08:00+01:00"],
  ["22:00", "08:00", "2027-01-05T08:00+01:00", "2027-01-05T08:00+01:00"],
  ["22:00", "08:00", "2027-03-27T23:00+01:00", "2027-03-28T08:00+02:00"],
  ["12:00", "13:00", "2027-01-05T12:59:30+01:00", "2027-01-05T13:00+01:00"],
  ["12:00", "13:00", "2027-01-05T23:00+01:00", "2027-01-05T23:00+01:00"],
])("in quiet hours from %s to %s, what is due at %s goes at %s", ([from, to, moment, expected]) => {
  expect(outsideQuietHours({ timeZone, quietHours: { from, to } }, Date.parse(moment))).toBe(Date.parse(expected));
});
