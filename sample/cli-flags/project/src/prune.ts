import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

export interface PruneOptions {
  keep: number;
  dryRun?: boolean;
}

/** Returns the names of the logs that go. Logs sort by name, oldest first. */
export function prune(dir: string, { keep, dryRun }: PruneOptions): string[] {
  const logs = readdirSync(dir).filter((name) => name.endsWith(".log")).sort();
  const old = logs.slice(0, Math.max(0, logs.length - keep));
  for (const name of dryRun ? [] : old) {
    rmSync(join(dir, name));
    appendFileSync(join(dir, "pruned.txt"), `${name}\n`);
  }
  return old;
}
