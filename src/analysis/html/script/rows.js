// The timeline's rows: a tree of groups, processes, threads and their levels, and then the plots.
import {MARKS, calls, facts, series, spans, threadLabel, threadsOf} from "trace";
import {view} from "view";

/** @import {Level} from "calls" */
/** @import {Series} from "trace" */

/**
 * @typedef {object} Row
 * @property {"threads" | "calls" | "spans" | "plot"} type
 * @property {string} id for the URL
 * @property {string} label
 * @property {string} title which says in full whose it is
 * @property {number[]} threads
 * @property {Level[]} levels a row of calls has one, and a row of spans any number
 * @property {Series[]} series of a plot
 * @property {Row[]} children
 * @property {Row | null} parent
 * @property {boolean} isOpenAtFirst
 * @property {number} height
 * @property {number} top in its pane, while it is listed
 * @property {number} indent
 */

const HEIGHTS = {threads: 28, calls: 18, spans: 18, plot: 58};
const SIBLINGS_MAX = 32; // more are put into groups
const FIRST_HEIGHT_MAX = 720; // rows are unfolded at first as far as they fit in this

/** @type {Map<string, Row>} */
export const rowsById = new Map();

/** @type {(type: Row["type"], id: string, label: string, more: Partial<Row>) => Row} */
function makeRow(type, id, label, more) {
    /** @type {Row} */
    const row = {type, id, label, title: label, threads: [], levels: [], series: [], children: [],
                 parent: null, isOpenAtFirst: false, height: HEIGHTS[type], top: 0, indent: 0, ...more};
    row.children.forEach(child => child.parent = row);
    rowsById.set(id, row);
    return row;
}

/** @type {(rows: Row[]) => Row[]} */
function grouped(rows) {
    if (rows.length <= SIBLINGS_MAX)
        return rows;
    const size = [10, 20, 50, 100].find(size => size * SIBLINGS_MAX >= rows.length) ?? 1000;
    return Array.from({length: Math.ceil(rows.length / size)}, (_, group) => {
        const members = rows.slice(group * size, (group + 1) * size);
        const [first, last] = [members[0], members[members.length - 1]];
        const [from, to] = [first, last].map(row => row.label.match(/^(rank|thread) (\d+)/));
        const label = from && to && from[1] === to[1] ? `${from[1]}s ${from[2]}–${to[2]}`
                                                      : `${first.label} and ${members.length - 1} more`;
        return members.length === 1 ? first : makeRow("threads", `g${size}${first.id}`, label, {
            threads: members.flatMap(row => row.threads),
            children: size > 100 ? grouped(members) : members});
    });
}

/** @param {number} thread */
const levelRows = thread => (calls.levels[thread] ?? []).map((level, depth) =>
    makeRow("calls", `t${thread}.${depth}`, `depth ${depth + 1}`,
            {title: threadLabel(thread), threads: [thread], levels: [level]}));

/** @param {number} process */
function spanRows(process) {
    const levels = spans.levels[process], title = `spans of ${facts.processes[process].label}`;
    const children = levels.length < 2 ? [] : levels.map((level, i) =>
        makeRow("spans", `s${process}.${i}`, `row ${i + 1}`, {title, levels: [level]}));
    return levels.length ? [makeRow("spans", `s${process}`, "spans", {title, levels, children})] : [];
}

/** @param {number} thread */
const threadRow = thread => makeRow("threads", `t${thread}`, `thread ${facts.threads[thread].number}`,
    {title: threadLabel(thread), threads: [thread], children: levelRows(thread)});

/** @param {number} process */
function processRow(process) {
    const {label, host} = facts.processes[process];
    const threads = [...threadsOf[process]]
        .sort((a, b) => facts.threads[a].number - facts.threads[b].number);
    const inner = threads.length === 1 ? levelRows(threads[0]) : grouped(threads.map(threadRow));
    return makeRow("threads", `p${process}`, label,
                   {title: `${label} on ${host}`, threads, children: [...inner, ...spanRows(process)]});
}

function makePlots() {
    /** @type {Row[]} */
    const rows = [];
    for (const one of series.list.filter(one => one.type !== MARKS)) {
        const id = `v${one.name}.${one.type}`;
        if (!rowsById.has(id))
            rows.push(makeRow("plot", id, facts.names[one.name].text, {}));
        rowsById.get(id)?.series.push(one);
    }
    return rows;
}

/** @param {Row[]} rows */
function unfoldWhatFits(rows) {
    const heightOf = (/** @type {Row[]} */ some) => some.reduce((sum, row) => sum + row.height, 0);
    for (let height = heightOf(rows); rows.length;) {
        const fewestFirst = [...rows].sort((a, b) => a.children.length - b.children.length);
        const threadRows = fewestFirst.filter(row => row.type === "threads");
        // Threads are all unfolded or none is, and spans if there is room after that.
        height += heightOf(threadRows.flatMap(row => row.children));
        if (height > FIRST_HEIGHT_MAX && rows.length > 1)
            return;
        threadRows.forEach(row => row.isOpenAtFirst = true);
        for (const row of fewestFirst.filter(row => row.type === "spans")) {
            row.isOpenAtFirst = height + heightOf(row.children) <= FIRST_HEIGHT_MAX;
            if (row.isOpenAtFirst)
                height += heightOf(row.children);
        }
        rows = threadRows.flatMap(row => row.children);
    }
}

/** Processes that are no ranks come last. @param {number} process */
const jobOf = process => facts.processes[process].rank < 0 ? facts.processes.length : facts.processes[process].job;

const roots = grouped([...facts.processes.keys()]
    .filter(process => !facts.processes[process].isSampler && threadsOf[process].length)
    .sort((a, b) => jobOf(a) - jobOf(b)).map(processRow));
unfoldWhatFits(roots);

export const plotRows = makePlots();
plotRows.forEach((row, i) => row.top = i * row.height);

const toggledIds = () => new Set(view.toggled.split(" ").filter(Boolean));

let listed = {toggled: "?", ids: toggledIds(), rows: /** @type {Row[]} */ ([])};

/** The rows that are not folded away, without the plots. */
export function listedRows() {
    if (listed.toggled === view.toggled)
        return listed.rows;
    listed = {toggled: view.toggled, ids: toggledIds(), rows: []};
    let top = 0;
    /** @type {(row: Row, indent: number) => void} */
    const add = (row, indent) => {
        listed.rows.push(Object.assign(row, {top, indent}));
        top += row.height;
        if (isOpen(row))
            row.children.forEach(child => add(child, indent + 1));
    };
    roots.forEach(row => add(row, 0));
    return listed.rows;
}

/** @param {Row} row */
export function isOpen(row) {
    listedRows();
    return row.children.length > 0 && row.isOpenAtFirst !== listed.ids.has(row.id);
}

/**
 * The view's `toggled` with these rows folded or unfolded.
 * @param {Row[]} rows
 */
export function toggling(rows) {
    const ids = toggledIds();
    for (const {id} of rows)
        if (!ids.delete(id))
            ids.add(id);
    return [...ids].join(" ");
}

/**
 * The view's `toggled` with which these rows are listed.
 * @param {Row[]} rows
 */
export function revealing(rows) {
    /** @type {Set<Row>} */
    const folded = new Set();
    for (const row of rows)
        for (let above = row.parent; above; above = above.parent)
            if (!isOpen(above))
                folded.add(above);
    return toggling([...folded]);
}
