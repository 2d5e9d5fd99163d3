/** Like `Promise.all`, but where several fail, the error is the first one's and not the quickest one's. */
export async function together<Works extends readonly unknown[] | []>(
  works: Works,
): Promise<{ -readonly [Index in keyof Works]: Awaited<Works[Index]> }> {
  await Promise.allSettled(works);

  return Promise.all(works);
}
