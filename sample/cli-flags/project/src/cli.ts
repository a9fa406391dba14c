import { Command, InvalidArgumentError } from "commander";
import { prune } from "./prune.ts";

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Expected a whole number.");
  return Number(text);
}

const program = new Command("logkeeper").option("--dir <path>", "where the logs are", ".");

program
  .command("prune")
  .description("Remove all but the newest logs")
  .option("--keep <count>", "how many logs stay", wholeNumber, 1)
  .action((_options, command: Command) => {
    const { dir, keep, dryRun } = command.optsWithGlobals();
    for (const name of prune(dir, { keep, dryRun })) {
      console.log(`${dryRun ? "would remove" : "removed"} ${name}`);
    }
  });

program.parse();
