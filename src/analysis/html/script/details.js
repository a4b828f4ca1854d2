// What the tooltip and the selection say about a place on the timeline.
import {CALLS, chiefBox, firstAtLeast, HAS_OTHER_NAMES, SHARES, within} from "calls";
import {BOX_KINDS, KINDS, MPI, UNKNOWN} from "kinds";
import {hasPath, pathName} from "paint";
import {nsPerPixel} from "panes";
import {describePlot} from "plots";
import {CRITICAL, sharesOf, shownKinds} from "shares";
import {counted, duration, moment, percent, size} from "text";
import {calls, COLLECTIVE, facts, marks, operations, processOf, RECEIVE, SEND, siteOf, threadLabel} from "trace";

/** @import {Boxes, Lane} from "calls" */
/** @import {Row} from "rows" */

const LISTED_MAX = 6;
const REACH = 3; // pixels by which the pointer may miss something thin

const LEFT_OUT = "Calls were left out of the trace, so this time may have gone to any of them.";

const plainKinds = Uint8Array.from(facts.names, name => name.kind);

/** @param {string[]} lines */
const firstFew = lines => lines.length <= LISTED_MAX + 1 ? lines
    : [...lines.slice(0, LISTED_MAX), `and ${lines.length - LISTED_MAX} more`];

/** @param {number[]} shares by kind */
const sharesText = shares => shares.map((share, kind) => ({share, kind}))
    .filter(({share}) => share > 0).sort((a, b) => b.share - a.share)
    .map(({share, kind}) => `${percent(share)} ${KINDS[kind].label}`);

/** @type {(operation: number, hasEnded: boolean) => string} */
function operationText(operation, hasEnded) {
    const {kind, peer, partner, bytes, tag, lost} = operations, i = operation;
    const waited = hasEnded && lost[i] ? `waited ${duration(lost[i])}` : "";
    if (kind[i] === COLLECTIVE)
        return waited && partner[i] >= 0 ? `${waited} for ${threadLabel(partner[i])}` : waited;
    const verb = kind[i] === SEND ? "to" : kind[i] === RECEIVE ? "from" : "probed a message from";
    const whom = peer[i] >= 0 ? `rank ${peer[i]}` : peer[i] === -1 ? "any rank" : "another job";
    const isMoved = kind[i] === SEND || (kind[i] === RECEIVE && partner[i] >= 0);
    return [`${verb} ${whom}`, isMoved && size(bytes[i]), tag[i] >= 0 && `tag ${tag[i]}`, waited]
        .filter(Boolean).join(", ");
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
    const contents = boxes.contents.subarray(boxes.merged[box]), shares = KINDS.map(() => 0);
    shownKinds(thread).slice(0, BOX_KINDS).forEach((shown, kind) => shares[shown] += contents[SHARES + kind]);
    return [`${counted(contents[CALLS], "call")}, merged`,
            `${contents[HAS_OTHER_NAMES] ? "the longest is" : "all are"} ${facts.names[boxes.name[box]].text}`,
            ...sharesText(shares)];
}

/** @type {(row: Row, boxes: Boxes, box: number) => string[]} */
function describeBox(row, boxes, box) {
    const name = facts.names[boxes.name[box]], begin = boxes.begin[box], end = boxes.end[box];
    const [thread] = row.threads, isMerged = boxes.merged[box] >= 0;
    const hasSite = siteOf(name) && !(isMerged && boxes.contents[boxes.merged[box] + HAS_OTHER_NAMES]);
    const length = boxes.isUnfinished[box] ? `unfinished after ${duration(end - begin)}`
        : end > begin ? duration(end - begin) : "no length recorded";
    return [...isMerged ? mergedText(boxes, box, thread) : [name.text],
            `${length}, from ${moment(begin, (end - begin) / 100)}`,
            row.type === "spans" ? row.title : threadLabel(thread),
            ...hasSite ? [`called at ${siteOf(name)}`] : [],
            ...name.kind === MPI && !isMerged ? operationsIn(thread, begin, end) : [],
            ...row.type === "calls" && shownKinds(thread)[name.kind] === UNKNOWN ? [LEFT_OUT] : []];
}

/**
 * The box that these times of a row point at, in its lane or in its thread's innermost.
 * @type {(row: Row, from: number, to: number) => {lane: Lane, box: number} | undefined}
 */
export function boxAt(row, from, to) {
    if (row.lanes.length === 1) {
        const [lane] = row.lanes, reach = REACH * (to - from), box = chiefBox(lane, from, to);
        const near = box >= 0 ? box : chiefBox(lane, from - reach, to + reach);
        return near >= 0 ? {lane, box: near} : undefined;
    }
    const lanes = row.type === "threads" && row.threads.length === 1 ? calls.lanes[row.threads[0]] : [];
    return lanes?.map(lane => ({lane, box: chiefBox(lane, from, to)})).reverse().find(({lane, box}) =>
        box >= 0 && Math.min(lane.boxes.end[box], to) - Math.max(lane.boxes.begin[box], from) >= (to - from) / 2);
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
    const column = sharesOf(row, plainKinds, from, to, 1), shares = KINDS.map((_, kind) => column.of(0, kind));
    const critical = hasPath ? column.of(0, CRITICAL) : 0;
    const heading = `${duration(to - from)} at ${moment(from, to - from)}`;
    if (row.type === "spans") {
        const open = row.lanes.map(lane => within(lane, from, to)).flatMap(({boxes, first, end}) =>
            [...boxes.name.subarray(first, end)]);
        return [heading, counted(open.length, "span"),
                ...firstFew([...new Set(open)].map(name => facts.names[name].text))];
    }
    return [`${heading}:`, ...sharesText(shares),
            ...critical ? [`${percent(Math.min(critical, 1))} of it on the ${pathName}`] : [],
            ...shares[UNKNOWN] ? [whyUnknown(row, to)] : []];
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
    const box = found ? describeBox(row, found.lane.boxes, found.box) : [];
    if (row.lanes.length === 1) {
        const {first, end} = within(row.lanes[0], from, to);
        const others = to > from && end - first > 1 ? [`and ${end - first - 1} more in this pixel`] : [];
        return [...box, ...others];
    }
    return [...found ? box : [row.title], ...marksIn(row, from - reach, to + reach),
            ...to > from ? describeColumn(row, from, to) : describeColumn(row, from - pixel / 2, to + pixel / 2)];
}
