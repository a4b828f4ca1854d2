// The trees of the flame graphs, from the report's tables.
import {OUTSIDE, REGION, UNKNOWN} from "kinds";
import {reader} from "table";
import {counted, duration} from "text";
import {facts, tableOf} from "trace";

/** @import {Table} from "table" */

/**
 * @typedef {object} Frame
 * @property {number} index in its graph
 * @property {string} name
 * @property {string} region by which the timeline shows it, or ""
 * @property {number} kind
 * @property {number} ns
 * @property {string[]} notes
 * @property {boolean} isGroup it stands for its children until it is zoomed into
 * @property {Frame | null} parent
 * @property {Frame[]} children
 */

const FRACTION_MIN = 0.003; // of its parent, below which a frame cannot be seen
const GROUP_SIZE_MAX = 100;

const kindOfName = new Map(facts.names.map(({text, kind}) => [text, kind]));

/** @type {(frames: Frame[], parent: Frame | null, name: string, more?: Partial<Frame>) => Frame} */
function addFrame(frames, parent, name, more = {}) {
    const frame = {index: frames.length, name, region: parent?.region ?? "", kind: parent?.kind ?? OUTSIDE,
                   ns: 0, notes: [], isGroup: false, parent, children: [], ...more};
    parent?.children.push(frame);
    frames.push(frame);
    return frame;
}

/**
 * Puts the children that are too narrow to be seen into groups, and those again if need be.
 * @type {(frames: Frame[], parent: Frame) => void}
 */
function groupNarrowChildren(frames, parent) {
    for (;;) {
        const narrow = parent.children.filter(child => child.ns < FRACTION_MIN * parent.ns);
        if (narrow.length < 2)
            return;
        parent.children.length -= narrow.length;
        for (let first = 0; first < narrow.length; first += GROUP_SIZE_MAX) {
            const children = narrow.slice(first, first + GROUP_SIZE_MAX);
            const group = addFrame(frames, parent, `${children.length} shorter`, {
                kind: children[0].kind, isGroup: true, children,
                ns: children.reduce((sum, child) => sum + child.ns, 0)});
            children.forEach(child => child.parent = group);
        }
        parent.children.sort((a, b) => b.ns - a.ns);
    }
}

/** No frame is narrower than its children, though its own time may be absent or an estimate. */
function laidOut(/** @type {Frame[]} */ frames) {
    for (const frame of [...frames].reverse()) {
        frame.children.sort((a, b) => b.ns - a.ns);
        frame.ns = Math.max(frame.ns, frame.children.reduce((sum, child) => sum + child.ns, 0));
    }
    for (const frame of frames)
        groupNarrowChildren(frames, frame);
    return frames;
}

/** @param {Frame[]} frames */
function addAllThreads(frames) {
    const ns = facts.threads.reduce((sum, {process, begin, end}) =>
        sum + (facts.processes[process].isSampler ? 0 : end - begin), 0);
    return addFrame(frames, null, "all threads", {ns});
}

/** @param {string} name */
const ofRegion = name => ({region: name, kind: kindOfName.get(name) ?? REGION});

/** @param {Table} table */
function framesOfRegions(table) {
    const [name, self, calls] = ["name", "self_ns", "calls"].map(key => reader(table, key));
    /** @type {Frame[]} */
    const frames = [], root = addAllThreads(frames);
    for (const row of table.rows.filter(row => self(row) !== null))
        addFrame(frames, root, String(name(row)), {...ofRegion(String(name(row))), ns: Number(self(row)),
                                                   notes: [counted(Number(calls(row)), "call")]});
    return laidOut(frames);
}

/** @param {Table} table */
function framesOfTree(table) {
    const [name, depth, total, self, calls, estimated] =
        ["name", "depth", "total_ns", "self_ns", "calls", "estimated"].map(key => reader(table, key));
    /** @type {Frame[]} */
    const frames = [], path = [addAllThreads(frames)];

    for (const row of table.rows) {
        const text = String(name(row) ?? ""), level = Number(depth(row));
        const notes = [calls(row) === null ? "" : counted(Number(calls(row)), "call"),
                       self(row) === null ? "" : `${duration(Number(self(row)))} in itself`,
                       total(row) === null ? "its own time was not measured" : "",
                       estimated(row) ? "an estimate" : ""].filter(Boolean);
        path[level + 1] = addFrame(frames, path[level], text, {...ofRegion(text), ns: Number(total(row)), notes});
    }
    return laidOut(frames);
}

/** @param {Table} table */
function framesOfCode(table) {
    const [region, own, inlined, file, line, ns] =
        ["region", "function", "inlined", "file", "line", "self_ns"].map(key => reader(table, key));
    /** @type {Frame[]} */
    const frames = [], root = addFrame(frames, null, "all samples");
    /** @type {Map<string, Frame>} */
    const known = new Map();
    const lacksRegions = facts.processes.some(({doubtfulKinds, wasPaused}) => doubtfulKinds || wasPaused);
    const outside = lacksRegions ? {name: "outside the recorded regions", kind: UNKNOWN}
                                 : {name: "outside any region", kind: OUTSIDE};

    for (const row of table.rows) {
        const around = String(region(row) ?? "");
        const names = [around || outside.name, own(row), ...String(inlined(row) ?? "").split(" > "),
                       file(row) && `${file(row)}:${line(row)}`].filter(Boolean).map(String);
        let frame = root;
        for (const name of names) {
            const key = `${frame.index} ${name}`;
            frame = known.get(key) ??
                addFrame(frames, frame, name, {region: around, kind: kindOfName.get(around) ?? outside.kind});
            frame.ns += Number(ns(row));
            known.set(key, frame);
        }
    }
    return laidOut(frames);
}

/** Each graph's key in the view, its title, and what gives its frames. */
export function graphsOfReport() {
    const [tree, regions, code] = ["tree", "regions", "code"].map(tableOf);
    const isFlat = facts.isSummary || facts.processes.some(process => process.isThinned);
    const lacksCalls = facts.processes.some(process => process.wasPaused);
    /** @type {{key: "regions" | "code", title: string, frames: () => Frame[]}[]} */
    const graphs = [];

    if (isFlat && regions)
        graphs.push({key: "regions", frames: () => framesOfRegions(regions),
                     title: "Self time by region, since the trace lacks the paths of some calls"});
    if (!isFlat && tree) {
        const caveat = lacksCalls ? ", without the calls during pauses" : "";
        graphs.push({key: "regions", frames: () => framesOfTree(tree),
                     title: `Regions by call path, summed over threads${caveat}`});
    }
    if (code)
        graphs.push({key: "code", frames: () => framesOfCode(code),
                     title: "Sampled CPU time by region, function and line"});
    return graphs;
}
