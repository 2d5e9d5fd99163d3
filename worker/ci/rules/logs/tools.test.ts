import { describe, expect, test } from "vitest";
import { fingerprintOf, jobOf } from "../fingerprint.ts";
import { causeReader } from "./failure.ts";
import { cleaned, readLines } from "./lines.ts";

const EXIT = "##[error]Process completed with exit code 1.";
const times = (length: number, line: (index: number) => string | string[]) =>
  Array.from({ length }, (_, index) => line(index)).flat();

const read = (...output: string[]) =>
  readLines(
    [["##[group]Run make", "make", "##[endgroup]", ...output, EXIT].join("\n")],
    cleaned(causeReader(undefined)),
  );
const fingerprint = async (output: string[], name = "test") => fingerprintOf(name, (await read(...output)).errors);

describe("an excerpt", () => {
  test("of CTest has the output of the test that failed, which tells two failures apart", async () => {
    const output = (name, message) => [
      ` 1/82 Test  #1: ${name} .............................***Failed    0.01 sec`,
      message,
      ...times(81, (index) => [`      Start ${index}: ok`, ` 2/82 Test  #2: ok ...........   Passed    0.01 sec`]),
      "The following tests FAILED:",
    ];
    const { text, tests } = await read(...output("adds", "total was 3"));

    expect([text.includes("total was 3"), text.includes("Passed"), tests]).toEqual([true, false, ["adds"]]);
    expect(await fingerprint(output("adds", "total was 3"))).not.toBe(await fingerprint(output("adds", "no route")));
  });

  test("of prove has what was expected, which comes before the list of tests", async () => {
    const diagnostics = ["#   Failed test 'adds'", "#          got: '3'", "#     expected: '4'"];
    const { text } = await read(...diagnostics, "t/a.t ..", "not ok 1 - adds", ...times(120, (index) => `ok ${index}`));

    expect(text).toContain(diagnostics.join("\n"));
  });

  test("of a job that hung has the last tests that passed", async () => {
    expect((await read(...times(100, (index) => `  ✓ case ${index}`))).text).toContain("case 99");
  });

  test("of go test -v has a subtest's message, however many tests follow, and none of those that passed", async () => {
    const { text, tests } = await read(
      "=== RUN   TestTotal",
      "=== RUN   TestTotal/two",
      "    cart_test.go:31: total = 3, want 4",
      "        for two items",
      ...times(200, (index) => [`=== RUN   TestTotal/case_${index}`, "    cart_test.go:20: error: as expected"]),
      "--- FAIL: TestTotal (0.00s)",
      "    --- FAIL: TestTotal/two (0.00s)",
      ...times(200, (index) => `    --- PASS: TestTotal/case_${index} (0.00s)`),
      "FAIL\tcart\t0.011s",
    );

    expect(text).toContain("=== RUN   TestTotal/two\n    cart_test.go:31: total = 3, want 4\n        for two items");
    expect(text).not.toContain("as expected");
    expect(tests).toEqual(["TestTotal", "TestTotal/two"]);
  });

  test("of go test -v gives parallel tests their own messages", async () => {
    const { text } = await read(
      ...["=== RUN   TestA", "=== PAUSE TestA", "=== RUN   TestB", "=== PAUSE TestB"],
      ...["=== CONT  TestA", "=== CONT  TestB", "    b_test.go:9: all is well"],
      ...["=== NAME  TestA", "    a_test.go:7: got 1", "--- PASS: TestB (0.10s)", "--- FAIL: TestA (0.20s)"],
    );

    expect(text).toContain("a_test.go:7: got 1");
    expect(text).not.toContain("all is well");
  });

  test.for(["", "##[error]"])(
    "of ESLint names the file with the error, and none that only has warnings (%j)",
    async (mark) => {
      const warnings = times(
        8,
        (line) => `  ${line + 1}:7  warning  'a' is assigned a value but never used  no-unused-vars`,
      );
      const innocent = (index: number) => [`/app/src/innocent${index}.js`, ...warnings, ""];
      const error = `${mark}  9:1  error    'total' is not defined  no-undef`;

      const { text } = await read(
        ...times(3, innocent),
        ...["/app/src/cart.js", ...warnings, error, ""],
        ...times(20, innocent),
        "✖ 193 problems (1 error, 192 warnings)",
      );

      expect(text).toMatch(/\/app\/src\/cart\.js\n\[line \d+\]\n.*'total' is not defined/);
      expect(text).not.toContain("innocent");
    },
  );

  test.for([
    ["black --check --diff", (file: string) => [`would reformat ${file}`]],
    ["a plain diff", () => []],
  ] as const)("of %s names every file", async ([, notice]) => {
    const files = ["api", "cart", "db", "mail", "tax", "users"].map((name) => `app/${name}.py`);
    const diff = times(60, (index) => [`-def f${index}( a,b ):`, `+def f${index}(a, b):`]);
    const { text } = await read(
      ...files.flatMap((file) => [
        `--- ${file}\t2027-01-02 19:10:25.25+00:00`,
        `+++ ${file}`,
        ...diff,
        ...notice(file),
      ]),
    );

    expect(files.filter((file) => !text.includes(file))).toEqual([]);
  });

  const library = "/venv/lib/python3.11/site-packages/requests/api.py";
  test.for([
    [
      "Python",
      ["Traceback (most recent call last):", '  File "/app/sync.py", line 3, in main', "    fetch()"],
      [`  File "${library}", line 87, in get`, "    return inside_library()", "           ^^^^^^^^^^^^^^^^"],
      ["ConnectionError: refused"],
    ],
    [
      "pytest --tb=short",
      ["____ test_fetch ____", "tests/test_cart.py:7: in test_fetch", "    fetch()"],
      [`${library}:87: in get`, "    return inside_library()"],
      ["E   ConnectionError: refused"],
    ],
    [
      "pytest",
      ["____ test_fetch ____", "", ">       fetch()", "", "tests/test_cart.py:7:", "_ ".repeat(40)],
      ["", "    def get(url):", ">       return inside_library()", "", `${library}:87:`, "_ ".repeat(40)],
      [">       inside_library()", "E       ConnectionError: refused", "", `${library}:90: ConnectionError`],
    ],
    [
      "Vitest",
      [" FAIL  cart.test.js > fetches", "ConnectionError: refused"],
      [" ❯ inside_library node_modules/axios/lib/core.js:19:12"],
      [" ❯ fetch() src/cart.js:3:1"],
    ],
    [
      "node --test",
      ["not ok 1 - fetches", "  error: 'ConnectionError: refused'", "  stack: |-"],
      [
        "    inside_library (file:///app/node_modules/axios/lib/core.js:19:12)",
        "    Test.run (node:internal/test:796:25)",
      ],
      ["    fetch() (file:///app/cart.js:1:86)"],
    ],
  ] as const)(
    "of %s has the project's frames and the error, and no library's frames",
    async ([, before, frame, after]) => {
      const { text } = await read(...before, ...times(80, () => [...frame]), ...after);

      expect(text).toContain("fetch()");
      expect(text).toContain("ConnectionError: refused");
      expect(text).not.toMatch(/inside_library|site-packages|node:internal/);
    },
  );

  test.for([
    ["Ruff", ["F821 Undefined name `missing`", " --> bad.py:4:16"]],
    ["ruff format", ["unformatted: File would be reformatted", "  --> app/api.py:1:8"]],
    ["Prettier", ["[warn] src/a.js"]],
    ["ShellCheck", ["In s.sh line 2:", "rm -rf $DIR/*"]],
    ["unittest", ["ERROR: test_total (test_u.CartTest.test_total)"]],
  ] as const)("of %s is found far from the end of its step", async ([, lines]) => {
    expect((await read(...lines, ...times(500, (index) => `done ${index}`))).text).toContain(lines.join("\n"));
  });
});

test.for([
  ["FAILED tests/test_cart.py::test_total - assert 3 == 4", "tests/test_cart.py::test_total"],
  ["FAIL: test_total (test_u.CartTest.test_total)", "test_u.CartTest.test_total"],
  ["  ● cart › adds", "cart › adds"],
  [" FAIL  cart.test.js > cart > adds", "cart.test.js > cart > adds"],
  ["test tests::adds ... FAILED", "tests::adds"],
  ["not ok 1 - adds", "adds"],
  ["✖ adds (9.344512ms)", "adds"],
  ["    1) adds", "adds"],
  ["[ERROR] shop.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!", "shop.CartTest.adds"],
  ["CartTest > adds FAILED", "CartTest > adds"],
  ["rspec ./spec/cart_spec.rb:4 # Cart adds", "Cart adds"],
  ["  Failed Cart.Tests.Adds [21 ms]", "Cart.Tests.Adds"],
] as const)("the failed test in %j is named", async ([line, name]) => {
  expect((await read(line)).tests).toEqual([name]);
});

describe("a fingerprint", () => {
  const jest = (message: string, name = "loads") => [
    "FAIL test/cart.test.js",
    `  ● cart › ${name}`,
    "",
    `    ${message}`,
  ];

  test.for([
    ["times", "took 5012 ms at 2027-01-02T10:00:00Z", "took 87ms at 2027-03-09T23:59:01.5Z"],
    ["paths and lines", "bad /home/runner/work/a/src/cart.js:3:10", "bad D:\\a\\b\\src\\cart.js:41:2"],
    [
      "ids",
      "no order 0b1f6e0e-8a57-4c1d-9d0e-1f2a3b4c5d6e in 9fe41ab",
      "no order 7c9e6679-7425-40de-944b-e07fc1f90ae7 in 03c77de",
    ],
    ["ports", "connect ECONNREFUSED 127.0.0.1:40113", "connect ECONNREFUSED 127.0.0.1:35871"],
    ["temporary files", "cannot open /tmp/tmpk_x8aqwe", "cannot open /tmp/tmpzzpl0_ab"],
  ] as const)("leaves out %s", async ([, one, other]) => {
    expect(await fingerprint(jest(one))).toBe(await fingerprint(jest(other)));
  });

  test("leaves out the order of failures, the tests that passed and the leg of the matrix", async () => {
    const [first, second] = [jest("boom"), jest("bang", "saves")];

    expect(await fingerprint([...first, "✓ a", ...second, "Tests: 2 failed, 9 passed"], "test (ubuntu, 20)")).toBe(
      await fingerprint([...second, "✓ b", "✓ c", ...first, "Tests: 2 failed, 11 passed"], "test (macos, 22)"),
    );
  });

  test("differs with the error, the test, the job, and any further failure", async () => {
    const many = times(40, (index) => jest("boom", `case ${index}`));
    const all = await Promise.all([
      fingerprint(jest("read ECONNRESET")),
      fingerprint(jest("expect(received).toBe(expected)")),
      fingerprint(jest("read ECONNRESET", "saves")),
      fingerprint(jest("read ECONNRESET"), "e2e"),
      fingerprint(many),
      fingerprint(many.toSpliced(80, 0, ...jest("boom", "new"))),
    ]);

    expect(new Set(all).size).toBe(all.length);
  });

  test("is absent where a step failed without a word", async () => {
    expect(await fingerprint([])).toBeUndefined();
  });

  test.for([
    ["test (ubuntu-latest, 20)", "test"],
    ["e2e shard 3/8", "e2e"],
    ["Python 3.12 on windows-2022", "Python"],
    ["ci (a) / lint", "ci / lint"],
    ["(3.12)", "(3.12)"],
  ] as const)("takes %j to be the job %j", ([name, job]) => {
    expect(jobOf(name)).toBe(job);
  });
});

test.for([
  [true, ["##[error]The runner has received a shutdown signal. This can happen when the runner service is stopped."]],
  [true, ["npm error code ECONNRESET", "npm error network aborted"]],
  [true, ["fatal: unable to access 'https://example.com/a/': Could not resolve host: example.com"]],
  [true, ["docker: Error response from daemon: toomanyrequests: You have reached your pull rate limit."]],
  [false, ["Error: read ECONNRESET"]],
  [false, ["npm error code ERESOLVE"]],
  [false, ["--- FAIL: TestFullDisk (0.00s)", "    disk_test.go:9: No space left on device"]],
  [false, ["warning: No space left on device, trying again", ...times(20, () => "compiling"), "main.c:1:1: error: no"]],
] as const)("infrastructure is %s for %j", async ([expected, lines]) => {
  expect((await read(...lines)).infrastructure).toBe(expected);
});
