// A reporter for mocha. It is also required first, so that a file which cannot be loaded leaves a begun report.
const { orders, write, group, explain } = require("./events.cjs");

write("open");

const name = (test) => ({ id: test.titlePath().join(" > "), group: group(test.file || test.parent.file) });

function select(suite) {
  const wanted = ({ id }) => !orders.avoid.includes(id) && (!orders.names.length || orders.names.includes(id));
  suite.tests = suite.tests.filter((test) => wanted(name(test)));
  suite.suites.forEach(select);
}

module.exports = function Reporter(runner) {
  const result = (test, outcome, error) => {
    const found = name(test);
    const message = error ? explain(error) : "";
    // A hook that fails keeps the tests behind it from running, so it stands for its file.
    const whole = { id: found.group || "(the whole suite)", kind: "load", message: `${found.id}\n${message}` };
    write("result", { ...found, outcome, message, ...(test.type === "test" ? {} : whole) });
    process.stdout.write(".");
  };
  let running;
  const settle = () => running && write("loaded", name(running));
  select(runner.suite);
  runner.on("test", (test) => {
    settle();
    write("begin", name((running = test)));
  });
  runner.on("pass", (test) => result(test, "passed"));
  runner.on("pending", (test) => result(test, "skipped"));
  runner.on("fail", (test, error) => result(test, "failed", error));
  runner.on("end", () => {
    settle();
    write("close");
  });
};
