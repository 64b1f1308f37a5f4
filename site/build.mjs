// Compiles the kernels, and bundles the browser code into exporter/assets.

import { copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import asc from "assemblyscript/asc";
import { build } from "esbuild";
import { trimming } from "./trimming.mjs";

const ASSETS = "exporter/assets";
const KERNELS = { simd: "simd", relaxed: "simd,relaxed-simd" };
// The oldest that work. site/app/boot.ts tells visitors with an older one.
const BROWSERS = ["safari16.4", "ios16.4", "firefox121", "chrome111"];
// TensorFlow.js then takes every host for a browser, and shares nothing with a page's own copy.
const ISOLATED = { js: "const window = { document: {} }, process = undefined;" };
const BUNDLES = [
  {
    format: "esm",
    entryPoints: {
      "example/pastcast": "site/runtime/module.ts",
      "example/tfjs": "site/runtime/tfjs.ts",
    },
  },
  { format: "esm", entryPoints: { "download/tfjs": "site/runtime/tfjs.ts" }, banner: ISOLATED },
  {
    format: "esm",
    entryPoints: { "forecaster/index": "site/forecaster/package/index.ts" },
    external: ["./contents.js"],
    banner: ISOLATED,
    plugins: [trimming],
  },
  // As written, since people will read it and copy from it.
  {
    bundle: false,
    minify: false,
    loader: { ".js": "copy" },
    entryPoints: { "example/example": "site/example/example.js" },
  },
  // Classic scripts, so that a page opened from disk can still say how to serve it.
  {
    format: "iife",
    entryPoints: {
      app: "site/app/main.ts",
      worker: "site/app/worker.ts",
      playground: "site/playground/main.ts",
      "playground-worker": "site/playground/worker.ts",
    },
    plugins: [trimming],
  },
  { format: "esm", entryPoints: { totals: "site/app/panels/totals.ts" } },
  { format: "iife", target: "es2015", entryPoints: { boot: "site/app/boot.ts" } },
  { entryPoints: { app: "site/app/styles/main.css", playground: "site/playground/main.css" } },
];

async function compileKernels(name, features) {
  const { error, stderr } = await asc.main([
    "site/kernels/index.ts",
    ...["--outFile", `site/runtime/generated/${name}.wasm`],
    ...["--enable", features, "--runtime", "stub", "--use", "abort=", "-O3", "--noAssert"],
  ]);
  if (error) throw new Error(stderr.toString());
}

/** Gives the files that went into the bundle. */
async function bundle(options) {
  const { metafile } = await build({
    bundle: true,
    minify: true,
    target: BROWSERS,
    outdir: ASSETS,
    loader: { ".wasm": "binary" },
    // Hundreds of copies of one header. licenses.txt has the notices.
    legalComments: "none",
    metafile: true,
    ...options,
  });
  return Object.keys(metafile.inputs);
}

/** A package's licence file or, where it ships none, the notices in its bundled sources. */
async function licence(folder, sources) {
  const read = (path) => readFile(path, "utf8");
  const { name, version, license } = JSON.parse(await read(`${folder}/package.json`));
  const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
  const texts = await Promise.all((file ? [`${folder}/${file}`] : sources).map(read));
  const comments = texts.flatMap((text) => text.match(/\/\*[\s\S]*?\*\/|(?:^\/\/.*\n)+/gm) ?? []);
  const notices = file ? texts : new Set(comments.filter((text) => /copyright/i.test(text)));
  return [`${name} ${version} (${license})`, ...notices].join("\n\n");
}

async function writeLicences(sources) {
  const folderOf = (source) => source.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0];
  const onDisk = sources.filter((source) => !source.startsWith("(disabled)"));
  const folders = [...new Set(onDisk.map(folderOf))].filter(Boolean).sort();
  const sections = await Promise.all(
    folders.map((folder) =>
      licence(
        folder,
        onDisk.filter((source) => folderOf(source) === folder),
      ),
    ),
  );
  await writeFile(`${ASSETS}/licenses.txt`, `${sections.join(`\n\n${"=".repeat(80)}\n\n`)}\n`);
}

for (const [name, features] of Object.entries(KERNELS)) await compileKernels(name, features);
const sources = [];
for (const options of BUNDLES) sources.push(...(await bundle(options)));
await copyFile("site/forecaster/package/types.d.ts", `${ASSETS}/forecaster/index.d.ts`);
await writeLicences(sources);
