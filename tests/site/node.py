"""Runs JavaScript in one Node process, and reads packed tables as the page does."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

# Numbers that JSON lacks travel as text.
SERVER = """
import { createInterface } from "node:readline";
import * as history from "./history";
import * as packing from "./packing";
import * as rows from "./rows";
import * as steps from "./steps";
import * as timing from "./timing";
import * as decoding from "./decoding";
const AsyncFunction = (async () => {}).constructor;
const odd = (_, x) => (/^#(NaN|-?Infinity)$/.test(typeof x === "string" && x) ? +x.slice(1) : x);
const plain = (_, x) =>
  ArrayBuffer.isView(x) ? [...x] : typeof x === "number" && !Number.isFinite(x) ? `#${x}` : x;
for await (const line of createInterface({ input: process.stdin })) {
  const { script, ...given } = JSON.parse(line, odd);
  const names = { ...history, ...packing, ...rows, ...steps, ...timing, ...decoding, ...given };
  names.importing = (url) => import(url);
  const run = new AsyncFunction(...Object.keys(names), `return ${script}`);
  const reply = await run(...Object.values(names)).then(
    (value) => ({ value }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(reply, plain));
}
"""


class ScriptError(Exception):
    pass


@contextmanager
def running_node(folder):
    server = folder / "server.mjs"
    esbuild = [shutil.which("npx"), "--no", "--", "esbuild", "--bundle", "--platform=node"]
    subprocess.run(
        [*esbuild, "--format=esm", f"--outfile={server}"],
        input=SERVER.encode(),
        cwd=Path(__file__).parents[2] / "site" / "forecaster",
        check=True,
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([shutil.which("node"), server], **pipes) as process:

        def evaluate(script, **given):
            request = json.dumps(given | {"script": script}, default=lambda x: x.tolist())
            for word in ("NaN", "-Infinity", "Infinity"):
                for before in ("[", ", ", ": "):
                    request = request.replace(before + word, f'{before}"#{word}"')
            print(request, file=process.stdin, flush=True)
            answer = process.stdout.readline()
            for word in ("NaN", "-Infinity", "Infinity"):
                answer = answer.replace(f'"#{word}"', word)
            reply = json.loads(answer)
            if "error" in reply:
                raise ScriptError(reply["error"])
            return reply.get("value")

        yield evaluate


def unpacked(node, packed):
    """By name, each table's cells."""
    script = """unpack(packed).then(table =>
        Object.fromEntries(packed.tables.map(({ name }) => [name, table(name).cells])))"""
    return node(script, packed=packed)
