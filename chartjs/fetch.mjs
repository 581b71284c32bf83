// Puts the pinned libraries and their licences into the Python package. Called by build.rs and backend.py.
// A copy made from the same lock file is kept, so a rebuild, or a build from the sdist, asks no registry.
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const SCRIPTS = [
  "chart.js/dist/chart.umd.min.js",
  "chartjs-plugin-datalabels/dist/chartjs-plugin-datalabels.min.js",
  "chartjs-plugin-zoom/dist/chartjs-plugin-zoom.min.js",
];
// @kurkle/color is compiled into Chart.js.
const LICENCES = [
  "chart.js/LICENSE.md",
  "@kurkle/color/LICENSE",
  "chartjs-plugin-datalabels/LICENSE.md",
  "chartjs-plugin-zoom/LICENSE.md",
];

const self = fileURLToPath(import.meta.url);
const here = path.dirname(self);
const lock = path.join(here, "package-lock.json");
const vendor = path.join(here, "../python/pandas_mcp_core/chart/vendor");
const bundle = path.join(vendor, "chartjs.js");
const licences = path.join(vendor, "LICENSES.txt");
const read = (...parts) => fs.readFileSync(path.join(...parts), "utf8");
const stamp = `/* ${createHash("sha256").update(read(lock)).update(read(self)).digest("hex")} */\n`;

function publish(file, text) {
  const draft = `${file}.${process.pid}`;
  fs.writeFileSync(draft, text);
  // Cargo watches these files, and would take a fresh time as a reason to build again.
  const { mtime } = fs.statSync(lock);
  fs.utimesSync(draft, mtime, mtime);
  fs.renameSync(draft, file);
}

if (!(fs.existsSync(bundle) && fs.existsSync(licences) && read(bundle).startsWith(stamp))) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "chartjs-"));
  try {
    for (const name of ["package.json", "package-lock.json"]) {
      fs.copyFileSync(path.join(here, name), path.join(scratch, name));
    }
    execSync("npm ci --ignore-scripts --no-audit --no-fund --prefer-offline", {
      cwd: scratch,
      stdio: ["ignore", 2, 2],
    });
    const installed = (file) => read(scratch, "node_modules", file).trim();
    // A page has no source maps beside it, and must not ask for any.
    const scripts = SCRIPTS.map((file) => installed(file).replace(/^\/\/# sourceMappingURL=.*/m, ""));
    fs.mkdirSync(vendor, { recursive: true });
    publish(licences, LICENCES.map((file) => `${path.dirname(file)}\n\n${installed(file)}\n`).join("\n\n"));
    publish(bundle, `${stamp}${scripts.join("\n")}\n`);
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}
