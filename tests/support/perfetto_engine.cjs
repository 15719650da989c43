// usage: node perfetto_engine.cjs FOLDER <REQUESTS >REPLIES
// Runs the web worker of Perfetto's viewer, whose files are in FOLDER, on a stream of its protobuf requests.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], path.basename(name)));

// The worker loads its WebAssembly with this, and needs little else of a browser.
class XMLHttpRequest {
  open(method, url) {
    this.response = read(url);
  }
  send() {}
}
const self = { location: { href: "file:///engine_bundle.js" } };
const quiet = { log() {}, warn() {}, error: console.error };
const scope = { self, XMLHttpRequest, WorkerGlobalScope: class {}, process: undefined, console: quiet };
vm.compileFunction(read("engine_bundle.js").toString(), Object.keys(scope))(...Object.values(scope));

setImmediate(() => {
  const port = { postMessage: (reply) => process.stdout.write(reply) };
  self.onmessage({ data: port });
  port.onmessage({ data: fs.readFileSync(0) });
});
