// How the time in each column of pixels divides among the kinds.
import {HAS_OTHER_NAMES, SHARES, within} from "calls";
import {foundNames} from "find";
import {BOX_KINDS, FOUND, IDLE, KINDS, OUTSIDE, REGION, SPAN, UNKNOWN} from "kinds";
import {calls, criticalPath, facts, processOf} from "trace";
import {runEnd} from "view";

/** @import {Lane} from "calls" */
/** @import {Row} from "rows" */

/** Beside the kinds: what lies in merged boxes that are wide enough to be taken for one call. */
export const MERGED = KINDS.length, CRITICAL = MERGED + 1;

const NOTHING = CRITICAL + 1;
const MERGED_WIDTH_MIN = {inLane: 3, inThread: 12}; // pixels

export class Shares {
    /** @param {number} from @param {number} to @param {number} width */
    constructor(from, to, width) {
        this.origin = from;
        this.width = width;
        /** What lies outside these times is not added. */
        this.from = from;
        this.to = to;
        this.scale = width / (to - from);
        /** By column and kind. Until `finish`, only of what lies within one column. */
        this.amounts = new Float64Array((width + 1) * (NOTHING + 1));
        /** By how much whole columns have more of a kind from here on. */
        this.steps = new Float64Array(this.amounts.length);
    }

    /**
     * Takes a share of these times from one kind, and gives it to another.
     * @type {(taken: number, given: number, begin: number, end: number, share: number) => void}
     */
    move(taken, given, begin, end, share) {
        const left = (Math.max(begin, this.from) - this.origin) * this.scale;
        const right = Math.min((Math.min(end, this.to) - this.origin) * this.scale, this.width);
        if (right <= left)
            return;
        const {amounts, steps} = this, first = left | 0, last = right | 0;
        const atFirst = first * (NOTHING + 1), atLast = last * (NOTHING + 1);
        const inFirst = share * ((first === last ? right : first + 1) - left);
        amounts[atFirst + taken] -= inFirst;
        amounts[atFirst + given] += inFirst;
        if (first === last)
            return;
        amounts[atLast + taken] -= share * (right - last);
        amounts[atLast + given] += share * (right - last);
        steps[atFirst + NOTHING + 1 + taken] -= share;
        steps[atFirst + NOTHING + 1 + given] += share;
        steps[atLast + taken] += share;
        steps[atLast + given] -= share;
    }

    /**
     * @param {Lane} lane
     * @param {Uint8Array} kinds by name
     * @param {number[]} shown by kind, what is shown in its place
     * @param {boolean} coversParent or else it is drawn on nothing
     */
    addLane(lane, kinds, shown, coversParent) {
        const {boxes: {begin, end, name, parent, merged, contents}, first, end: last} =
            within(lane, this.from, this.to);
        const mergedLength = MERGED_WIDTH_MIN[coversParent ? "inThread" : "inLane"] / this.scale;
        for (let box = first; box < last; box++) {
            const taken = !coversParent ? NOTHING : shown[parent[box] < 0 ? OUTSIDE : kinds[parent[box]]];
            if (merged[box] < 0) {
                this.move(taken, shown[kinds[name[box]]], begin[box], end[box], 1);
                continue;
            }
            const isFound = kinds[name[box]] === FOUND && !contents[merged[box] + HAS_OTHER_NAMES];
            for (let kind = 0; kind < BOX_KINDS; kind++) {
                const share = contents[merged[box] + SHARES + kind];
                if (share)
                    this.move(taken, shown[isFound ? FOUND : kind], begin[box], end[box], share);
            }
            if (end[box] - begin[box] >= mergedLength)
                this.move(NOTHING, MERGED, begin[box], end[box], 1);
        }
    }

    /** Its stretches are stored as regions. @param {Lane} lane */
    addPath(lane) {
        const {boxes: {begin, end, merged, contents}, first, end: last} = within(lane, this.from, this.to);
        for (let box = first; box < last; box++)
            this.move(NOTHING, CRITICAL, begin[box], end[box],
                      merged[box] < 0 ? 1 : contents[merged[box] + SHARES + REGION]);
    }

    /** @type {(thread: number, kinds: Uint8Array) => void} */
    addRecorded(thread, kinds) {
        const {begin, end, isCutShort} = facts.threads[thread], shown = shownKinds(thread);
        this.move(NOTHING, shown[OUTSIDE], begin, end, 1);
        if (isCutShort)
            this.move(NOTHING, UNKNOWN, end, runEnd, 1);
        for (const lane of calls.lanes[thread] ?? [])
            this.addLane(lane, kinds, shown, true);
        for (const lane of criticalPath.lanes[thread] ?? [])
            this.addPath(lane);
    }

    /** @type {(thread: number, kinds: Uint8Array) => void} */
    addThread(thread, kinds) {
        const {from, to} = this, {begin, end} = facts.threads[thread];
        for (const [paused, resumed] of [...processOf(thread).pauses, [to, to]]) {
            this.to = Math.min(paused, to);
            this.addRecorded(thread, kinds);
            this.to = to;
            this.move(NOTHING, UNKNOWN, Math.max(paused, begin), Math.min(resumed, end), 1);
            this.from = Math.max(resumed, from);
        }
        this.from = from;
    }

    /**
     * Makes shares of the amounts: of the threads that live in a column, or of `least` if more.
     * @param {number} least
     */
    finish(least) {
        const {amounts, steps} = this, whole = new Float64Array(NOTHING);
        for (let at = 0; at < amounts.length; at += NOTHING + 1) {
            let sum = 0;
            for (let kind = 0; kind < NOTHING; kind++) {
                const amount = amounts[at + kind] + (whole[kind] += steps[at + kind]);
                amounts[at + kind] = amount > 1e-9 ? amount : 0;
                sum += kind < MERGED ? amounts[at + kind] : 0;
            }
            for (let kind = 0; kind < CRITICAL; kind++)
                amounts[at + kind] /= Math.max(sum, least);
            // Whoever waited there is not known either.
            if (amounts[at + UNKNOWN] > 0.99)
                amounts[at + CRITICAL] = 0;
        }
        return this;
    }

    /** @type {(column: number, kind: number) => number} */
    of(column, kind) {
        return this.amounts[column * (NOTHING + 1) + kind];
    }
}

const ALL_SPANS = KINDS.map((_, kind) => kind === FOUND ? FOUND : SPAN);

/** @param {number} thread */
export function shownKinds(thread) {
    const {idlesOutside} = facts.threads[thread], {doubtfulKinds} = processOf(thread);
    return KINDS.map((_, kind) =>
        doubtfulKinds >> kind & 1 ? UNKNOWN : idlesOutside && kind === OUTSIDE ? IDLE : kind);
}

/** By name. What has been found has a kind of its own. */
export function kindsOfNames() {
    return foundNames().map((isFound, name) => isFound ? FOUND : facts.names[name].kind);
}

/** @type {(row: Row, kinds: Uint8Array, from: number, to: number, width: number) => Shares} */
export function sharesOf(row, kinds, from, to, width) {
    const shares = new Shares(from, to, width);
    if (row.type === "threads")
        row.threads.forEach(thread => shares.addThread(thread, kinds));
    const shown = row.type === "calls" ? shownKinds(row.threads[0]) : ALL_SPANS;
    row.lanes.forEach(lane => shares.addLane(lane, kinds, shown, false));
    return shares.finish(Math.max(row.lanes.length, 1));
}
