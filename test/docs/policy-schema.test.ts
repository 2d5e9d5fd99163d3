import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { packageRoot } from "../../client/cli/package.ts";
import { defaultPolicy, fileSchema, parsePolicyFile } from "../../worker/core/policy.ts";

const manual = readFileSync(new URL("../../docs/configuration.md", import.meta.url), "utf8");

const rows = [...manual.matchAll(/^\| `([\w.]+)` +\|[^|]+\| (.+?) +\|$/gm)];

/** What the manual's table says of each key, as plain text. */
const meanings = new Map(rows.map(([, key, meaning]) => [key, meaning.replace(/\[([^\]]+)\]\([^)]+\)/g, "$1")]));

/** Adds what Zod's schema does not hold: meanings, defaults, and that a key may have no value. */
function annotated(schema, defaults, path = []) {
  const properties = Object.entries(schema.properties ?? {}).map(([key, property]) => [
    key,
    annotated(property, defaults?.[key], [...path, key]),
  ]);

  return {
    description: meanings.get(path.join(".")),
    ...schema,
    type: schema.type && [schema.type, "null"].flat(),
    enum: schema.enum && [...schema.enum, null],
    ...(schema.properties ? { properties: Object.fromEntries(properties) } : { default: defaults }),
  };
}

const generated = z.toJSONSchema(fileSchema.meta({ title: "Pullwire's policy" }), { io: "input", target: "draft-7" });
const text = `${JSON.stringify(annotated(generated, defaultPolicy), null, 2)}\n`;

test("docs/policy.schema.json is what the Zod schema gives; `npm run docs` rewrites it", async () => {
  await expect(text).toMatchFileSnapshot("../../docs/policy.schema.json");
});

const accepts = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(text));

test.for([
  ["", true],
  ['require:\n  agentReviews: 1\n  humanApproval: ["src/auth/**"]\nmergeMethod: squash', true],
  ["holdLabels:\nrequire:\n  humanApproval:", true],
  ["automerge: true", false],
  ["mergeMethod: octopus", false],
  ["require:\n  agentReviews: -1", false],
  ["require:\n  humanApproval: src/**", false],
  ["require:\n  people: 1", false],
])("an editor and the server agree on %j", ([file, valid]) => {
  expect([accepts(parse(file)), "values" in parsePolicyFile(file)]).toEqual([valid, valid]);
});

test("the manual's table has each key of the policy once", () => {
  const keys = Object.entries(generated.properties).flatMap(([key, { properties }]) =>
    properties ? Object.keys(properties).map((inner) => `${key}.${inner}`) : [key],
  );

  expect(rows.map(([, key]) => key).toSorted()).toEqual(keys.toSorted());
});

/** Every YAML block of the manual is a policy. */
const examples = globSync(["README.md", "docs/**/*.md"], { cwd: packageRoot }).flatMap((page) =>
  [...readFileSync(join(packageRoot, page), "utf8").matchAll(/^```yaml\n([\s\S]*?)^```/gm)].map(([, file]) => ({
    page,
    file,
  })),
);

test.for(examples)("a policy in $page parses", ({ file }) => {
  expect(parsePolicyFile(file)).toEqual({ values: expect.any(Object) });
});

test("each guide has a policy to paste", () => {
  const guides = globSync("docs/guides/*.md", { cwd: packageRoot });
  expect(examples.map(({ page }) => page)).toEqual(expect.arrayContaining(guides));
});
