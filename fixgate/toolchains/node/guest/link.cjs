// Gives the workspace a writable node_modules whose packages lie in the image.
// Relative links are copied as they are, so a workspace package leads to the workspace's own source.
const fs = require("fs");
const path = require("path");

const installed = path.join(process.env.FIXGATE_DEPS, "project");

function mirror(from, to) {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const source = path.join(from, entry.name);
    const target = path.join(to, entry.name);
    if (entry.isDirectory() && (entry.name.startsWith("@") || entry.name === ".bin")) {
      mirror(source, target);
    } else if (entry.name !== ".cache" && !fs.lstatSync(target, { throwIfNoEntry: false })) {
      fs.symlinkSync(entry.isSymbolicLink() ? fs.readlinkSync(source) : source, target);
    }
  }
}

for (const folder of process.argv.slice(2)) {
  const modules = path.join(installed, folder, "node_modules");
  if (fs.existsSync(modules)) mirror(modules, path.join(folder, "node_modules"));
}
