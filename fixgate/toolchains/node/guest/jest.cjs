// A reporter for jest.
const { write, group, explain } = require("./events.cjs");

const OUTCOMES = { passed: "passed", failed: "failed" };

module.exports = class Reporter {
  onRunStart() {
    write("open");
  }

  onTestStart(test) {
    write("begin", { id: group(test.path), group: group(test.path) });
  }

  onTestResult(test, result) {
    const file = group(test.path);
    write("loaded", { id: file, group: file });
    if (result.testExecError) {
      write("result", { id: file, group: file, outcome: "failed", kind: "load", message: explain(result.failureMessage) });
    }
    for (const each of result.testResults) {
      const id = [...each.ancestorTitles, each.title].join(" > ");
      const message = explain(each.failureMessages.join("\n"));
      write("result", { id, group: file, outcome: OUTCOMES[each.status] || "skipped", message });
    }
  }

  onRunComplete() {
    write("close");
  }
};
