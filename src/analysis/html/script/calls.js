// Calls and spans as boxes. A level is one line of the timeline: boxes that are in order and do not overlap.
// A thread has a level for each depth of its calls, and a process as many as its overlapping spans need.
import {BOX_KINDS} from "kinds";

/** @import {Numbers} from "unpack" */
/** @import {Intervals} from "trace" */

// As in boxes.c.
const FRACTION_ONE = 16383;
const HEAD_UNFINISHED = 1, HEAD_MERGED = 2, HEAD_DEPTH_SHIFT = 2;

/** The fields of a merged box's contents. From FRACTIONS on, each kind has its fraction of the box's time. */
export const CALLS = 0, HAS_OTHER_NAMES = 1, FRACTIONS = 2;
const FIELDS = FRACTIONS + BOX_KINDS;

/** A box is an index of these arrays. */
export class Boxes {
    /** @param {number} count */
    constructor(count) {
        this.begin = new Float64Array(count);
        this.end = new Float64Array(count);
        this.name = new Int32Array(count);
        /** The name of the box around it, or -1. */
        this.parent = new Int32Array(count).fill(-1);
        this.isUnfinished = new Uint8Array(count);
        /** Where its contents start, or -1 for a single call. */
        this.merged = new Int32Array(count).fill(-1);
        this.contents = new Float64Array();
    }
}

/** @typedef {{boxes: Boxes, first: number, end: number}} Level */

/**
 * The first index from `first` on whose value is at least `least`, or `end`.
 * @param {Float64Array} rising
 * @param {number} least
 */
export function firstAtLeast(rising, least, first = 0, end = rising.length) {
    while (first < end) {
        const middle = (first + end) >>> 1;
        if (rising[middle] < least)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/**
 * The part of a level that touches these times.
 * @type {(level: Level, from: number, to: number) => Level}
 */
export function within({boxes, first, end}, from, to) {
    first = firstAtLeast(boxes.end, from, first, end);
    return {boxes, first, end: firstAtLeast(boxes.begin, Math.floor(to) + 1, first, end)};
}

/**
 * The box that takes most of these times, or -1.
 * @type {(level: Level, from: number, to: number) => number}
 */
export function widestBox(level, from, to) {
    const {boxes, first, end} = within(level, from, to);
    let widest = -1, most = -Infinity;
    for (let box = first; box < end; box++) {
        const overlap = Math.min(boxes.end[box], to) - Math.max(boxes.begin[box], from);
        if (overlap > most) {
            widest = box;
            most = overlap;
        }
    }
    return widest;
}

/**
 * Levels that are still empty, and lie one after the other from `first` on.
 * @type {(boxes: Boxes, first: number, counts: number[]) => Level[]}
 */
function emptyLevels(boxes, first, counts) {
    return Array.from(counts, (count = 0) => {
        first += count;
        return {boxes, first: first - count, end: first - count};
    });
}

/**
 * What boxes.c writes, as each thread's levels by depth.
 * @param {Numbers} numbers
 */
export function readBoxes(numbers) {
    const resolution = numbers.next(), counts = [...numbers.list(numbers.next())];
    const total = counts.reduce((sum, count) => sum + count, 0), boxes = new Boxes(total);
    const [heads, names, steps, lengths] = [0, 1, 2, 3].map(() => numbers.list(total));
    let next = 0, merged = 0;

    const levels = counts.map(count => {
        /** @type {number[]} */
        const byDepth = [];
        for (let i = next; i < next + count; i++) {
            const depth = heads[i] >> HEAD_DEPTH_SHIFT;
            byDepth[depth] = (byDepth[depth] ?? 0) + 1;
        }
        const own = emptyLevels(boxes, next, byDepth);
        // A box follows those within it, so it is the parent of all one level deeper that have none yet.
        const withoutParent = own.map(level => level.first);
        for (let time = 0, end = next + count; next < end; next++) {
            const depth = heads[next] >> HEAD_DEPTH_SHIFT, box = own[depth].end++;
            time += steps[next];
            boxes.end[box] = time;
            boxes.begin[box] = time - lengths[next];
            boxes.name[box] = names[next];
            boxes.isUnfinished[box] = heads[next] & HEAD_UNFINISHED;
            if (heads[next] & HEAD_MERGED)
                boxes.merged[box] = FIELDS * merged++;
            while (depth + 1 < own.length && withoutParent[depth + 1] < own[depth + 1].end)
                boxes.parent[withoutParent[depth + 1]++] = names[next];
        }
        return own;
    });
    boxes.contents = numbers.list(FIELDS * merged)
        .map((number, i) => i % FIELDS >= FRACTIONS ? number / FRACTION_ONE : number);
    return {resolution, boxes, levels};
}

/**
 * Puts some spans into as few levels as hold them.
 * @type {(spans: Intervals & {name: Float64Array, isUnfinished: Float64Array}, chosen: number[]) => Level[]}
 */
export function spanLevels(spans, chosen) {
    const byBegin = [...chosen].sort((a, b) => spans.begin[a] - spans.begin[b]);
    const byEnd = [...byBegin].sort((a, b) => spans.end[a] - spans.end[b]);
    const boxes = new Boxes(chosen.length);
    /** @type {Map<number, number>} */
    const levelOf = new Map();
    /** @type {number[]} */
    const free = [], counts = /** @type {number[]} */ ([]);
    let ended = 0;

    for (const span of byBegin) {
        while (levelOf.has(byEnd[ended]) && spans.end[byEnd[ended]] <= spans.begin[span])
            free.push(levelOf.get(byEnd[ended++]) ?? 0);
        const level = free.pop() ?? counts.length;
        levelOf.set(span, level);
        counts[level] = (counts[level] ?? 0) + 1;
    }
    const levels = emptyLevels(boxes, 0, counts);
    for (const [span, level] of levelOf) {
        const box = levels[level].end++;
        boxes.begin[box] = spans.begin[span];
        boxes.end[box] = spans.end[span];
        boxes.name[box] = spans.name[span];
        boxes.isUnfinished[box] = spans.isUnfinished[span];
    }
    return levels;
}
