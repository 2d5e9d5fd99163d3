export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function earliest(times: readonly (number | undefined)[]): number | undefined {
  const known = times.filter((time) => time !== undefined);

  return known.length > 0 ? Math.min(...known) : undefined;
}

export function iso(time: number): string {
  return new Date(time).toISOString();
}
