import assert from "node:assert/strict";
import { test } from "node:test";
import { ReleaseLog } from "../src/releases.ts";
import { compare } from "../src/version.ts";

test("orders by major first", () => {
  assert.equal(compare("2.0.0", "1.7.3"), 1);
  assert.equal(compare("1.7.3", "2.0.0"), -1);
});

test("ignores a leading v", () => {
  assert.equal(compare("v1.2.3", "1.2.3"), 0);
});

test("rejects malformed versions", () => {
  assert.throws(() => compare("latest", "1.0.0"), SyntaxError);
});

test("an empty log has no latest release", () => {
  assert.equal(new ReleaseLog().latest(), undefined);
});

test("refuses to publish the same version twice", () => {
  const log = new ReleaseLog();
  log.publish("1.0.0");
  assert.throws(() => log.publish("1.0.0"), RangeError);
});

test("publishes past a two-digit minor", () => {
  const log = new ReleaseLog();
  log.publish("3.9.4");
  log.publish("3.10.0");
  assert.equal(log.latest(), "3.10.0");
});
