// Builds dist/: ES modules for the page, and scripts.js, which holds the container's programs as text.
// With --source-maps, every file leads back to src/, for coverage.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import ts from "typescript";

const root = dirname(fileURLToPath(import.meta.url));
const inlineSourceMap = process.argv.includes("--source-maps");

/** Adds `file` and all that it imports to one flat folder, as CommonJS, which `--require` needs. */
function collect(scripts, file) {
  const source = readFileSync(file, "utf8");
  const compilerOptions = { module: "commonjs", target: "es2022", inlineSourceMap };
  if (inlineSourceMap) compilerOptions.sourceRoot = dirname(file);
  const { outputText } = ts.transpileModule(source, { fileName: file, compilerOptions });
  scripts[`${basename(file, ".ts")}.js`] = outputText.replace(/require\("(\.[^"]+)\.js"\)/g, (_, path) => {
    if (!(`${basename(path)}.js` in scripts)) collect(scripts, join(dirname(file), `${path}.ts`));
    return `require("./${basename(path)}.js")`;
  });
  return scripts;
}

function declare(name, programs) {
  const scripts = programs.map((program) => join(root, "src/inside", program)).reduce(collect, {});
  return `export const ${name} = ${JSON.stringify(scripts, null, 2)};\n`;
}

rmSync(join(root, "dist"), { recursive: true, force: true });
const tsc = [join(root, "node_modules/typescript/bin/tsc"), "--inlineSourceMap", String(inlineSourceMap)];
execFileSync(process.execPath, tsc, { cwd: root, stdio: "inherit" });
rmSync(join(root, "dist/inside"), { recursive: true });
copyFileSync(join(root, "../../LICENSE"), join(root, "dist/LICENSE"));
writeFileSync(
  join(root, "dist/scripts.js"),
  declare("guardScripts", ["preload.ts", "probe.ts"]) + declare("relayScripts", ["relay.ts"]),
);
