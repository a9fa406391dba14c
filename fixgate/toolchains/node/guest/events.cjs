// Writes Fixgate's report: one JSON object a line, at once, so that a crash loses nothing.
const { appendFileSync, readFileSync } = require("fs");
const { relative } = require("path");
const { fileURLToPath } = require("url");

const { stringify } = JSON;
const orders = JSON.parse(readFileSync(process.env.FIXGATE_ORDERS, "utf8"));

exports.orders = orders;
exports.write = (event, fields) => appendFileSync(orders.report, stringify({ ...fields, event }) + "\n");
exports.group = (file) => (file ? relative(orders.work, file.startsWith("file:") ? fileURLToPath(file) : file) : "");
exports.explain = (error) => {
  const rows = String((error && (error.stack || error.message)) || error).split("\n");
  return rows.filter((row) => !/^\s+at .*(node:|node_modules|new Promise)/.test(row)).join("\n");
};
