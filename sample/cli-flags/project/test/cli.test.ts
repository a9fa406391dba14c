import assert from "node:assert/strict";
import { test } from "node:test";
import { folderOfLogs, logkeeper } from "./support.ts";

test("prune removes old logs", () => {
  assert.equal(logkeeper("--dir", folderOfLogs(), "prune").stdout, "removed 1.log\nremoved 2.log\n");
});

test("prune accepts --dry-run", () => {
  const run = logkeeper("--dir", folderOfLogs(), "prune", "--dry-run");
  assert.equal(run.stderr, "");
  assert.equal(run.status, 0);
});
