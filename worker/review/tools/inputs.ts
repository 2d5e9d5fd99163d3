import { z } from "zod";

/** The length is left out of the schema that a model reads, and is told in the error instead. */
export function prose(atLeast = 1): z.ZodString {
  const message = atLeast === 1 ? "must not be empty" : `must be ${atLeast} characters or more`;

  return z
    .string()
    .trim()
    .refine((text) => text.length >= atLeast, message);
}

export const findingId = z
  .string()
  .trim()
  .regex(/^\w[\w.:/-]{0,79}$/, "must be up to 80 letters, digits, dots and dashes, such as null-deref");
