import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { loadProjectSettings } from "./project.ts";
import { agentName, configPath, forgetToken, loadSettings, readConfig, saveToken, serverUrl } from "./settings.ts";

const url = "https://pullwire.example.com";
let directory = "";

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), "pullwire-settings-"));
  vi.stubEnv("PULLWIRE_CONFIG", join(directory, "config.json"));
  for (const name of ["PULLWIRE_URL", "PULLWIRE_TOKEN", "PULLWIRE_AGENT"]) vi.stubEnv(name, undefined);

  return () => {
    vi.unstubAllEnvs();
    rmSync(directory, { recursive: true });
  };
});

describe("the config file", () => {
  test("keeps a token for each agent, for its owner's eyes only", () => {
    saveToken({ agent: "pi", url, token: "one" });
    saveToken({ agent: "claude", url, token: "two" });
    expect(loadSettings(agentName("pi")).token).toBe("one");
    expect(statSync(configPath()).mode & 0o777).toBe(0o600);

    forgetToken("pi", url);
    expect(() => loadSettings("pi")).toThrow("pullwire login https://pullwire.example.com --agent pi");

    vi.stubEnv("PULLWIRE_AGENT", "Claude");
    expect(loadSettings(agentName("pi")).token).toBe("two");
  });

  test("gives way to the environment, and keeps its token from another server", () => {
    saveToken({ agent: "pi", url, token: "saved" });
    vi.stubEnv("PULLWIRE_URL", "https://other.example.com/mcp");
    expect(() => loadSettings("pi")).toThrow("has no token for https://other.example.com");

    vi.stubEnv("PULLWIRE_TOKEN", "given\n");
    expect(loadSettings("pi")).toEqual({ agent: "pi", url: "https://other.example.com", token: "given" });
  });

  test("keeps its comments when a token is saved or forgotten", () => {
    writeFileSync(
      configPath(),
      '// mine\n{\n  "agents": {\n    // "old": { "token": "spare" },\n    "pi": {},\n  },\n}',
    );

    saveToken({ agent: "pi", url, token: "one" });
    saveToken({ agent: "claude", url, token: "two" });
    forgetToken("claude", url);

    expect(readFileSync(configPath(), "utf8")).toMatch(/^\/\/ mine\n.*\/\/ "old": \{ "token": "spare" \}/s);
    expect(readConfig()).toEqual({ agents: { pi: { url, token: "one" }, claude: { url } } });
  });

  test("takes no token that a doubled key would hide", () => {
    writeFileSync(configPath(), '{"agents": {"pi": {}, "pi": {"token": "old"}}}');

    expect(() => saveToken({ agent: "pi", url, token: "new" })).toThrow("has agents.pi twice");
  });

  test("is left as it is when damaged, and its error shows no token", () => {
    writeFileSync(configPath(), '{\n  "agents": { "pi": { "token": secret } }\n}');

    expect(() => saveToken({ agent: "pi", url, token: "new" })).toThrow(/^(?!.*secret).*invalid JSON at line 2/);
    expect(() => loadSettings("pi")).toThrow("line 2");
  });
});

test.each([
  ["pullwire.example.com", url],
  [` ${url}/mcp?toolsets=all `, url],
  ["localhost:8787", "http://localhost:8787"],
])("the address %j is %s", (typed, origin) => {
  expect(serverUrl(typed)).toBe(origin);
});

test("a token never travels unencrypted", () => {
  expect(() => serverUrl("http://pullwire.example.com")).toThrow("Use https");
});

describe("project settings", () => {
  const load = (text: string) => {
    writeFileSync(join(directory, ".pullwire.json"), text);
    return loadProjectSettings(directory);
  };

  test("come from both files, however an editor saved them", () => {
    mkdirSync(join(directory, ".pi"));
    writeFileSync(join(directory, ".pi", "pullwire.json"), '{"debounceMinutes": 2}');

    const saved = '\uFEFF{\r\n  // ours\r\n  "debounceMinutes": 1,\r\n  "reviewers": ["bob"],\r\n}';
    expect(load(saved)).toEqual({ debounceMinutes: 2, reviewers: ["bob"] });
  });

  test.each([
    ['{"reviewer": []}', 'unknown key "reviewer"; did you mean "reviewers"?'],
    ['{"debounceMinutes": "1"}', "debounceMinutes must be a number"],
    ['{"autoMerge": true}', 'Remove "autoMerge"'],
    ['{"url": "https://other.example.com"}', 'Remove "url"'],
    ["[]", "must be an object"],
  ])("refuse %s", (text, message) => {
    expect(() => load(text)).toThrow(message);
  });
});
