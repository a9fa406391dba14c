import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function folderOfLogs(): string {
  const dir = mkdtempSync(join(tmpdir(), "logs-"));
  for (const name of ["1.log", "2.log", "3.log"]) writeFileSync(join(dir, name), name);
  return dir;
}

export function logkeeper(...args: string[]) {
  return spawnSync(process.execPath, ["--import", "tsx", "src/cli.ts", ...args], { encoding: "utf8" });
}
