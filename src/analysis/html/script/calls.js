// Calls and spans as lanes: lists of boxes that are in order and do not overlap.
import {BOX_KINDS} from "kinds";

/** @import {Numbers} from "unpack" */
/** @import {Intervals} from "trace" */

const SHARE_ONE = 16383;

/** The fields of a merged box's contents. The last is the share of each kind in its time. */
export const CALLS = 0, HAS_OTHER_NAMES = 1, SHARES = 2;
const FIELDS = SHARES + BOX_KINDS;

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

/** @typedef {{boxes: Boxes, first: number, end: number}} Lane */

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
 * The part of a lane that touches these times.
 * @type {(lane: Lane, from: number, to: number) => Lane}
 */
export function within({boxes, first, end}, from, to) {
    first = firstAtLeast(boxes.end, from, first, end);
    return {boxes, first, end: firstAtLeast(boxes.begin, Math.floor(to) + 1, first, end)};
}

/**
 * The box that takes most of these times, or -1.
 * @type {(lane: Lane, from: number, to: number) => number}
 */
export function chiefBox(lane, from, to) {
    const {boxes, first, end} = within(lane, from, to);
    let chief = -1, most = -Infinity;
    for (let box = first; box < end; box++) {
        const overlap = Math.min(boxes.end[box], to) - Math.max(boxes.begin[box], from);
        if (overlap > most)
            [chief, most] = [box, overlap];
    }
    return chief;
}

/**
 * Lanes that are still empty, and lie one after the other from `first` on.
 * @type {(boxes: Boxes, first: number, counts: number[]) => Lane[]}
 */
function emptyLanes(boxes, first, counts) {
    return Array.from(counts, (count = 0) => {
        first += count;
        return {boxes, first: first - count, end: first - count};
    });
}

/**
 * What tracks.c writes, as each thread's lanes by depth.
 * @param {Numbers} numbers
 */
export function readTracks(numbers) {
    const resolution = numbers.next(), counts = [...numbers.list(numbers.next())];
    const total = counts.reduce((sum, count) => sum + count, 0), boxes = new Boxes(total);
    const [heads, names, steps, lengths] = [0, 1, 2, 3].map(() => numbers.list(total));
    let next = 0, merged = 0;

    const lanes = counts.map(count => {
        /** @type {number[]} */
        const byDepth = [];
        for (let i = next; i < next + count; i++)
            byDepth[heads[i] >> 2] = (byDepth[heads[i] >> 2] ?? 0) + 1;
        const own = emptyLanes(boxes, next, byDepth), withoutParent = own.map(lane => lane.first);
        for (let time = 0, end = next + count; next < end; next++) {
            const depth = heads[next] >> 2, box = own[depth].end++;
            boxes.end[box] = time += steps[next];
            boxes.begin[box] = time - lengths[next];
            boxes.name[box] = names[next];
            boxes.isUnfinished[box] = heads[next] & 1;
            if (heads[next] & 2)
                boxes.merged[box] = FIELDS * merged++;
            while (depth + 1 < own.length && withoutParent[depth + 1] < own[depth + 1].end)
                boxes.parent[withoutParent[depth + 1]++] = names[next];
        }
        return own;
    });
    boxes.contents = numbers.list(FIELDS * merged)
        .map((number, i) => i % FIELDS >= SHARES ? number / SHARE_ONE : number);
    return {resolution, boxes, lanes};
}

/**
 * Puts some spans into as few lanes as hold them.
 * @type {(spans: Intervals & {name: Float64Array, isUnfinished: Float64Array}, chosen: number[]) => Lane[]}
 */
export function spanLanes(spans, chosen) {
    const byBegin = [...chosen].sort((a, b) => spans.begin[a] - spans.begin[b]);
    const byEnd = [...byBegin].sort((a, b) => spans.end[a] - spans.end[b]);
    const boxes = new Boxes(chosen.length);
    /** @type {Map<number, number>} */
    const laneOf = new Map();
    /** @type {number[]} */
    const free = [], counts = /** @type {number[]} */ ([]);
    let ended = 0;

    for (const span of byBegin) {
        while (laneOf.has(byEnd[ended]) && spans.end[byEnd[ended]] <= spans.begin[span])
            free.push(laneOf.get(byEnd[ended++]) ?? 0);
        const lane = free.pop() ?? counts.push(0) - 1;
        laneOf.set(span, lane);
        counts[lane]++;
    }
    const lanes = emptyLanes(boxes, 0, counts);
    for (const [span, lane] of laneOf) {
        const box = lanes[lane].end++;
        boxes.begin[box] = spans.begin[span];
        boxes.end[box] = spans.end[span];
        boxes.name[box] = spans.name[span];
        boxes.isUnfinished[box] = spans.isUnfinished[span];
    }
    return lanes;
}
