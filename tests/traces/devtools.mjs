// Prints the count and total ns of each region, as the DevTools trace engine rebuilds them.
import {analyzeTrace} from "@paulirish/trace_engine/analyze-trace.mjs";

const {parsedTrace} = await analyzeTrace(process.argv[2]);
const calls = new Map();
for (const owner of (parsedTrace.data ?? parsedTrace).Renderer.processes.values())
    for (const thread of owner.threads.values())
        for (const {name, dur} of thread.entries.filter(entry => entry.cat === "region"))
            calls.set(name, [...calls.get(name) ?? [], Math.round(dur * 1000)]);
const lines = [...calls].map(([name, ns]) =>
    `${/^[a-z]+$/.test(name) ? name : "odd"} ${ns.length} ${ns.reduce((a, b) => a + b)}`);
console.log(lines.sort().join("\n"));
