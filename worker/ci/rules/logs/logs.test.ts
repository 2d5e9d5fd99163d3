import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type FailedStep, failureReader } from "./failure.ts";
import { cleaned, pageReader, readLines, searchReader } from "./lines.ts";

const at = (second: number, lines: string[]) => lines.map((line) => `2027-01-01T10:00:0${second}.5000000Z ${line}\n`);
const step = (script: string, ...output: string[]) => [`##[group]Run ${script}`, script, "##[endgroup]", ...output];
const noise = (length: number) => Array.from({ length }, (_, index) => `✓ reports error ${index}, 0 failed`);
const EXIT = "##[error]Process completed with exit code 1.";

const explain = async (log: string[], failed?: FailedStep) =>
  (await readLines(log, cleaned(failureReader(failed)))).text;

describe("the explanation of a failure", () => {
  test.each([
    "src/a.ts(3,1): error TS2322: Type 'string' is not assignable",
    "error[E0308]: mismatched types",
    "main.c:4:2: error: expected ';'",
    "  3:10  error  'x' is not defined  no-undef",
    "--- FAIL: TestSum (0.00s)",
    "E       assert 1 == 2",
    "java.lang.NullPointerException: name",
    "not ok 7 - sum adds",
    "npm error code ERESOLVE",
    "  ● sum › adds",
    "e: file:///app/Main.kt:12:5 Unresolved reference: Text",
    "  Failed Cart.Tests.Adds [21 ms]",
    "  2 failing",
    "./sum.go:7:9: undefined: add",
    "main.c:(.text+0x5): undefined reference to `add'",
    "Caused by: java.net.ConnectException",
  ])("finds %j far from the end of its step", async (line) => {
    const text = await explain(at(0, step("make", ...noise(500), line, "the line after", ...noise(500), EXIT)));

    expect(text).toContain(`${line}\nthe line after`);
    expect(text).toContain(EXIT);
  });

  test("passes over a step that was allowed to fail, and the clean-up after", async () => {
    const log = [
      ...at(0, step("lint", "error: allowed", EXIT)),
      ...at(3, step("test", "error: the cause", EXIT)),
      ...at(5, ["Post job cleanup.", "##[error]an effect"]),
    ];

    for (const failed of [{ name: "Test", startedAt: Date.parse("2027-01-01T10:00:03Z") }, { name: "Run test" }]) {
      expect(await explain(log, failed)).toBe(`[line 6]\nRun test\n[line 9]\nerror: the cause\n${EXIT}`);
    }
  });

  test("keeps the first error and the last among thousands, within 4 KB", async () => {
    const errors = Array.from({ length: 5000 }, (_, index) => [`error: number ${index}.`, ...noise(9)]).flat();
    const text = await explain(at(0, step("make", ...errors, ...noise(100), EXIT)));

    expect(text).toMatch(/number 0\..*number 4999\./s);
    expect(text.length).toBeLessThan(4096);
  });

  test("keeps the last error even where every line before it is long", async () => {
    const errors = Array.from({ length: 200 }, (_, index) => `error: ${index} ${"x".repeat(400)}`);

    expect(await explain(at(0, step("make", ...errors, "error: the last", ...noise(100), EXIT)))).toContain("the last");
  });

  test("shows a failed test whole, among the errors that passing tests log, without the runner's frames", async () => {
    const frames = Array<string>(8).fill("    at run (file:///app/node_modules/runner/dist/index.js:1:1)");
    const logged = Array.from({ length: 30 }, () => ["Error: as it should be", ...frames, "✓ logs an ERROR"]).flat();
    const fields = Array.from({ length: 12 }, (_, index) => `    field${index}: 1,`);
    const report = [" FAIL  cart.test.js > totals", ...fields, "-   price: 2,", "+   price: 1,"];
    const own = "    at cart.test.js:3:1";

    const text = await explain(at(0, step("test", ...logged, ...report, ...frames, own, ...logged, EXIT)));

    expect(text).toContain([...report, own].join("\n"));
    expect(text).not.toContain("node_modules");
  });

  test("shows the last exception, however much the build tool then says of having failed", async () => {
    const echoes = Array.from({ length: 300 }, (_, index) => `npm error in workspace ${index} ${"x".repeat(80)}`);

    expect(await explain(at(0, step("make", "TypeError: the cause", ...echoes, EXIT)))).toContain("the cause");
  });

  test("gives the end of the last step where a job was cut off", async () => {
    const log = [...step("one", "done"), ...step("two", ...noise(200), "last words"), "Cleaning up orphan processes"];

    expect(await explain(at(0, log))).toMatch(/last words$/);
  });
});

test("a log loses its byte order mark, timestamps, colours, links and redrawn progress", async () => {
  const raw = [
    "\u001b[1;31mred\u001b[0m\r",
    "10%\r50%\r100%",
    "\u001b]8;;https://example.com\u0007link\u001b]8;;\u0007",
  ];

  expect((await readLines(["\uFEFF", ...at(0, raw)], cleaned(pageReader(0)))).text).toBe("red\n100%\nlink");
});

test("a line without end is cut, and the next one is whole", async () => {
  const chunks = [...Array<string>(1000).fill("x".repeat(10_000)), "\nnext"];

  expect(await readLines(chunks, pageReader(0))).toEqual({ text: `${"x".repeat(16_000)}… [line cut]`, nextOffset: 1 });
  expect((await readLines(chunks, pageReader(1))).text).toBe("next");
});

test("a search takes its text literally, shows a match deep in a line, and pages through every match", async () => {
  const log = Array.from({ length: 70 }, (_, index) => `${"-".repeat(1000)} A.*(${index})\nab\n`);
  const found: string[] = [];

  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const page: { text: string; nextOffset?: number } = await readLines(log, searchReader("a.*(", offset));
    found.push(...(page.text.match(/(?<=\()\d+/g) ?? []));
    offset = page.nextOffset;
  }
  expect(found).toEqual(log.map((_, index) => String(index)));
});

test("where a stream is split makes no difference", async () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "\n", "\r\n", "\r") }));

  await fc.assert(
    fc.asyncProperty(chunks, async (parts) => {
      expect(await readLines(parts, pageReader(0))).toEqual(await readLines([parts.join("")], pageReader(0)));
    }),
    { seed: 1 },
  );
});
