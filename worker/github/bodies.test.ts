import * as fc from "fast-check";
import { expect, test } from "vitest";
import { replaceBodies } from "./bodies.ts";

const text = fc.string({ unit: fc.constantFrom("a", ",", '"', "\\", "\n", "→", "😀", '"body":"', "\u0001") });
const node = fc.record({ title: text, body: fc.option(text), nobody: text });

test("only bodies are replaced, wherever the chunks end", async () => {
  const property = fc.asyncProperty(
    fc.array(node),
    fc.integer({ min: 1, max: 40 }),
    fc.nat(2),
    async (nodes, size, indent) => {
      const bytes = Buffer.from(JSON.stringify({ nodes }, null, indent));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );

      const replaced = await replaceBodies(ReadableStream.from(chunks), (body) => [body]);

      expect(JSON.parse(await replaced.text())).toEqual({
        nodes: nodes.map((each) => ({ ...each, body: each.body === null ? null : [each.body] })),
      });
    },
  );

  await fc.assert(property, { seed: 1 });
});
