import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { folderOfLogs, logkeeper } from "./support.ts";

test("a parent-level option still reaches the subcommand", () => {
  const run = logkeeper("--dir", folderOfLogs(), "prune", "--dry-run");
  assert.equal(run.stdout, "would remove 1.log\nwould remove 2.log\n");
});

test("a numeric option is still parsed", () => {
  const run = logkeeper("--dir", folderOfLogs(), "prune", "--dry-run", "--keep", "2");
  assert.equal(run.stdout, "would remove 1.log\n");
});

test("bad arguments are still refused", () => {
  for (const bad of [["--dry-rum"], ["stray"], ["--keep", "some"]]) {
    assert.equal(logkeeper("--dir", folderOfLogs(), "prune", ...bad).status, 1);
  }
});

test("a dry run writes nothing", () => {
  const dir = folderOfLogs();
  assert.equal(logkeeper("--dir", dir, "prune", "--dry-run").status, 0);
  assert.deepEqual(readdirSync(dir).sort(), ["1.log", "2.log", "3.log"]);
});
