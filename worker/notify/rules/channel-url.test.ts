import { expect, test } from "vitest";
import { refusalOfUrl } from "./channel-url.ts";

test.for([
  ["slack", "https://hooks.slack.com/services/T0/B0/x"],
  ["discord", "https://discord.com/api/webhooks/1/x?thread_id=2"],
  ["teams", "https://a.b.environment.api.powerplatform.com:443/powerautomate/x?sig=y"],
  ["webhook", "https://hooks.example.com:8443/pullwire"],
  ["webhook", "https://10.0.0.1.example.com/"],
])("%s may call %s", ([kind, url]) => {
  expect(refusalOfUrl(url, kind, false)).toBeUndefined();
});

test.for([
  ["hooks.example.com/a", "not a URL"],
  ["https://hooks.example.com/a b", "not a URL"],
  ["http://hooks.example.com/", "https://"],
  ["ftp://localhost/", "https://"],
  ["http://localhost.example.com/", "https://"],
  ["https://user:word@hooks.example.com/", "password"],
  ["https://10.0.0.1/", "IP address"],
  ["https://192.168.1/", "IP address"],
  ["https://0xa000001/", "IP address"],
  ["https://0.0.0.0/", "IP address"],
  ["https://[::ffff:10.0.0.1]/", "IP address"],
  ["https://[fd00::1]/", "IP address"],
  ["https://intranet/", "public internet"],
  ["https://intranet./", "public internet"],
  ["https://chat.INTERNAL./", "public internet"],
  ["https://printer.local/", "public internet"],
  ["https://hooks.slack.com/services/T0/B0/x", "for slack"],
])("%s is refused, under serve too", ([url, reason]) => {
  for (const allowsLoopback of [false, true]) expect(refusalOfUrl(url, "webhook", allowsLoopback)).toContain(reason);
});

test.for([
  "http://localhost:4000/",
  "https://localhost/",
  "https://127.1/",
  "http://[::1]:4000/",
  "https://2130706433/",
])("%s is called only under serve", (url) => {
  expect(refusalOfUrl(url, "slack", true)).toBeUndefined();
  expect(refusalOfUrl(url, "slack", false)).toBeDefined();
});
