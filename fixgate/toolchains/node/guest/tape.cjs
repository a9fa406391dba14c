// tape lets an exception end the whole run. Fail that one test instead, so that the tests behind it are judged too.
const { Test } = require(require.resolve("tape", { paths: [process.cwd()] }));

const run = Test.prototype.run;
Test.prototype.run = function survive() {
  try {
    return run.apply(this, arguments);
  } catch (error) {
    this.error(error || new Error(`threw ${error}`));
    if (!this.calledEnd) this.end();
  }
};
