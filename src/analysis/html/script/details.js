// What the tooltip and the selection say about a place on the timeline.
import {CALLS, widestBox, firstAtLeast, HAS_OTHER_NAMES, FRACTIONS, within} from "calls";
import {CRITICAL, fractionsOf, shownKinds} from "fractions";
import {BOX_KINDS, KINDS, MPI, UNKNOWN} from "kinds";
import {hasPath, pathName} from "paint";
import {nsPerPixel} from "panes";
import {describePlot} from "plots";
import {counted, duration, moment, percent, size} from "text";
import {calls, COLLECTIVE, facts, marks, operations, processOf, RECEIVE, SEND, siteOf, threadLabel} from "trace";

/** @import {Boxes, Level} from "calls" */
/** @import {Row} from "rows" */

const ANY_RANK = -1;
const LISTED_MAX = 6;
const REACH = 3; // pixels by which the pointer may miss something thin

const LEFT_OUT = "Calls were left out of the trace, so this time may have gone to any of them.";

const plainKinds = Uint8Array.from(facts.names, name => name.kind);

/** @param {string[]} lines */
const firstFew = lines => lines.length <= LISTED_MAX + 1 ? lines
    : [...lines.slice(0, LISTED_MAX), `and ${lines.length - LISTED_MAX} more`];

/** @param {number[]} fractions by kind */
const fractionsText = fractions => fractions.map((fraction, kind) => ({fraction, kind}))
    .filter(({fraction}) => fraction > 0).sort((a, b) => b.fraction - a.fraction)
    .map(({fraction, kind}) => `${percent(fraction)} ${KINDS[kind].label}`);

/** @param {number} kind of an operation between two ranks */
function verbOf(kind) {
    if (kind === SEND)
        return "to";
    return kind === RECEIVE ? "from" : "probed a message from";
}

/** @param {number} peer */
function peerText(peer) {
    if (peer >= 0)
        return `rank ${peer}`;
    return peer === ANY_RANK ? "any rank" : "another job";
}

/** @type {(operation: number, hasEnded: boolean) => string} */
function operationText(operation, hasEnded) {
    const {kind, peer, partner, bytes, tag, lost} = operations, i = operation;
    const waited = hasEnded && lost[i] ? `waited ${duration(lost[i])}` : "";
    if (kind[i] === COLLECTIVE)
        return waited && partner[i] >= 0 ? `${waited} for ${threadLabel(partner[i])}` : waited;
    const isMoved = kind[i] === SEND || (kind[i] === RECEIVE && partner[i] >= 0);
    const parts = [`${verbOf(kind[i])} ${peerText(peer[i])}`];
    if (isMoved)
        parts.push(size(bytes[i]));
    if (tag[i] >= 0)
        parts.push(`tag ${tag[i]}`);
    if (waited)
        parts.push(waited);
    return parts.join(", ");
}

/**
 * Those that start or end in an MPI call, the longest wait first.
 * @type {(thread: number, begin: number, end: number) => string[]}
 */
function operationsIn(thread, begin, end) {
    const chosen = [], last = firstAtLeast(operations.thread, thread + 1);
    let i = firstAtLeast(operations.end, begin, firstAtLeast(operations.thread, thread), last);
    for (; i < last; i++) {
        const hasStarted = operations.begin[i] >= begin && operations.begin[i] < Math.max(end, begin + 1);
        if (hasStarted || (operations.end[i] > begin && operations.end[i] <= end))
            chosen.push(i);
    }
    return firstFew(chosen.sort((a, b) => operations.lost[b] - operations.lost[a])
        .map(operation => operationText(operation, operations.end[operation] <= end)).filter(Boolean));
}

/** @type {(boxes: Boxes, box: number, thread: number) => string[]} */
function mergedText(boxes, box, thread) {
    const contents = boxes.contents.subarray(boxes.merged[box]), fractions = KINDS.map(() => 0);
    const shown = shownKinds(thread);
    for (let kind = 0; kind < BOX_KINDS; kind++)
        fractions[shown[kind]] += contents[FRACTIONS + kind];
    return [`${counted(contents[CALLS], "call")}, merged`,
            `${contents[HAS_OTHER_NAMES] ? "the longest is" : "all are"} ${facts.names[boxes.name[box]].text}`,
            ...fractionsText(fractions)];
}

/** @type {(boxes: Boxes, box: number) => string} */
function lengthText(boxes, box) {
    const ns = boxes.end[box] - boxes.begin[box];
    if (boxes.isUnfinished[box])
        return `unfinished after ${duration(ns)}`;
    return ns > 0 ? duration(ns) : "no length recorded";
}

/** @type {(row: Row, boxes: Boxes, box: number) => string[]} */
function describeBox(row, boxes, box) {
    const name = facts.names[boxes.name[box]], begin = boxes.begin[box], end = boxes.end[box];
    const [thread] = row.threads, isMerged = boxes.merged[box] >= 0;
    const hasSite = siteOf(name) && !(isMerged && boxes.contents[boxes.merged[box] + HAS_OTHER_NAMES]);
    const lines = isMerged ? mergedText(boxes, box, thread) : [name.text];

    lines.push(`${lengthText(boxes, box)}, from ${moment(begin, (end - begin) / 100)}`);
    lines.push(row.type === "spans" ? row.title : threadLabel(thread));
    if (hasSite)
        lines.push(`called at ${siteOf(name)}`);
    if (name.kind === MPI && !isMerged)
        lines.push(...operationsIn(thread, begin, end));
    if (row.type === "calls" && shownKinds(thread)[name.kind] === UNKNOWN)
        lines.push(LEFT_OUT);
    return lines;
}

/**
 * The box that these times of a row point at, in its level or in its thread's innermost.
 * @type {(row: Row, from: number, to: number) => {level: Level, box: number} | undefined}
 */
export function boxAt(row, from, to) {
    if (row.levels.length === 1) {
        const [level] = row.levels, reach = REACH * (to - from), box = widestBox(level, from, to);
        const near = box >= 0 ? box : widestBox(level, from - reach, to + reach);
        return near >= 0 ? {level, box: near} : undefined;
    }
    const levels = row.type === "threads" && row.threads.length === 1 ? calls.levels[row.threads[0]] : [];
    return levels?.map(level => ({level, box: widestBox(level, from, to)})).reverse().find(({level, box}) =>
        box >= 0 && Math.min(level.boxes.end[box], to) - Math.max(level.boxes.begin[box], from) >= (to - from) / 2);
}

/** @type {(row: Row, from: number, to: number) => string[]} */
function marksIn(row, from, to) {
    /** @type {Map<number, number>} */
    const counts = new Map();
    for (const {name, times, values} of row.threads.flatMap(thread => marks[thread]))
        for (let i = firstAtLeast(times, from); times[i] <= to; i++)
            counts.set(name, (counts.get(name) ?? 0) + values[i]);
    return firstFew([...counts].map(([name, count]) =>
        `mark ${facts.names[name].text}${count > 1 ? `, ${counted(count, "time")}` : ""}`));
}

/** @type {(row: Row, time: number) => string} */
function whyUnknown(row, time) {
    if (row.threads.some(thread => processOf(thread).pauses.some(([from, until]) => from < time && time < until)))
        return "Recording was paused.";
    return row.threads.some(thread => facts.threads[thread].isCutShort && facts.threads[thread].end < time)
        ? "The recording ended early, and the thread may have too; see the notices." : LEFT_OUT;
}

/** @type {(row: Row, from: number, to: number) => string[]} */
function describeColumn(row, from, to) {
    const column = fractionsOf(row, plainKinds, from, to, 1);
    const fractions = KINDS.map((_, kind) => column.of(0, kind));
    const critical = hasPath ? column.of(0, CRITICAL) : 0;
    const heading = `${duration(to - from)} at ${moment(from, to - from)}`;
    if (row.type === "spans") {
        const open = row.levels.map(level => within(level, from, to)).flatMap(({boxes, first, end}) =>
            [...boxes.name.subarray(first, end)]);
        return [heading, counted(open.length, "span"),
                ...firstFew([...new Set(open)].map(name => facts.names[name].text))];
    }
    const lines = [`${heading}:`, ...fractionsText(fractions)];
    if (critical)
        lines.push(`${percent(Math.min(critical, 1))} of it on the ${pathName}`);
    if (fractions[UNKNOWN])
        lines.push(whyUnknown(row, to));
    return lines;
}

/**
 * @param {Row} row
 * @param {number} from
 * @param {number} to is `from` for a selection, and else the end of the pointer's pixel
 * @returns {string[]}
 */
export function describe(row, from, to) {
    const pixel = nsPerPixel(), reach = REACH * (to - from), found = boxAt(row, from, to);
    if (row.type === "plot")
        return describePlot(row, from - reach, to + reach);
    const box = found ? describeBox(row, found.level.boxes, found.box) : [];
    if (row.levels.length === 1) {
        const {first, end} = within(row.levels[0], from, to);
        const others = to > from && end - first > 1 ? [`and ${end - first - 1} more in this pixel`] : [];
        return [...box, ...others];
    }
    const margin = to > from ? 0 : pixel / 2;
    return [...found ? box : [row.title], ...marksIn(row, from - reach, to + reach),
            ...describeColumn(row, from - margin, to + margin)];
}
