import { z } from "zod";
import { MINUTE } from "../../core/time.ts";

const MINUTES_A_DAY = 24 * 60;

/** Times of day are `HH:MM` on the clocks of `timeZone`. */
export const scheduleSchema = z.object({
  timeZone: z.string(),
  quietHours: z.object({ from: z.string(), to: z.string() }).nullable(),
  digestAt: z.string().nullable(),
});
export type Schedule = z.infer<typeof scheduleSchema>;

export const DEFAULT_SCHEDULE: Schedule = { timeZone: "UTC", quietHours: null, digestAt: "09:00" };

export function isTimeZone(timeZone: string): boolean {
  try {
    clockAt(0, timeZone);
    return true;
  } catch {
    return false;
  }
}

function clockAt(moment: number, timeZone: string): string {
  return new Date(moment).toLocaleTimeString("en-GB", { timeZone, hour: "2-digit", minute: "2-digit" });
}

/** Going forward, and past midnight if need be. */
function minutesBetween(from: string, to: string): number {
  const minutesOf = (time: string): number => Number(time.slice(0, 2)) * 60 + Number(time.slice(3));

  return (minutesOf(to) - minutesOf(from) + MINUTES_A_DAY) % MINUTES_A_DAY;
}

/** When the clocks next show `time`. On the day that they skip it, this is an hour later. */
function nextTime(time: string, timeZone: string, after: number): number {
  const wait = minutesBetween(clockAt(after, timeZone), time) || MINUTES_A_DAY;
  const guess = after - (after % MINUTE) + wait * MINUTE;

  // The clocks may be put forward or back on the way.
  const missed = minutesBetween(clockAt(guess, timeZone), time);
  const corrected = guess + (missed > MINUTES_A_DAY / 2 ? missed - MINUTES_A_DAY : missed) * MINUTE;
  return clockAt(corrected, timeZone) === time ? corrected : guess;
}

export function nextDigest({ digestAt, timeZone }: Schedule, after: number): number | undefined {
  return digestAt ? nextTime(digestAt, timeZone, after) : undefined;
}

/** The moment itself, or the end of the quiet hours that it falls in. */
export function outsideQuietHours({ quietHours, timeZone }: Schedule, moment: number): number {
  if (!quietHours) return moment;

  const { from, to } = quietHours;
  const isQuiet = minutesBetween(from, clockAt(moment, timeZone)) < minutesBetween(from, to);
  return isQuiet ? nextTime(to, timeZone, moment) : moment;
}
