import { expect, test } from "vitest";
import { linkedIssues } from "./linked-issues.ts";

test.for([
  ["Fixes #3, closes: #4 and resolved Acme/Widgets#5", [3, 4, 5]],
  ["Closes https://github.com/acme/widgets/issues/7", [7]],
  ["Fixes acme/secrets#3. See #4. It prefixes #5. <!-- Fixes #6 --> Fixes #1", []],
])("%s", ([body, numbers]) => {
  expect(linkedIssues({ body, number: 1, repo: { name: "acme/widgets" } })).toEqual(numbers);
});
