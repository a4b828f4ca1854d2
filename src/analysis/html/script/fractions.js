// How the time in each column of pixels divides among the kinds.
import {HAS_OTHER_NAMES, FRACTIONS, within} from "calls";
import {foundNames} from "find";
import {BOX_KINDS, FOUND, IDLE, KINDS, OUTSIDE, REGION, SPAN, UNKNOWN} from "kinds";
import {calls, criticalPath, facts, processOf} from "trace";
import {runEnd} from "view";

/** @import {Level} from "calls" */
/** @import {Row} from "rows" */

/**
 * A column has a number for each kind, and these two: MERGED for what lies in merged boxes that are wide enough to
 * be taken for one call, and CRITICAL for what lies on the critical path.
 */
export const MERGED = KINDS.length, CRITICAL = MERGED + 1;

/** One more, which is never read: time is moved from it where no kind loses that time. */
const NOTHING = CRITICAL + 1;
const COLUMN_SIZE = NOTHING + 1;
const MERGED_WIDTH_MIN = {inLevel: 3, inThread: 12}; // pixels
const ROUNDING_ERROR = 1e-9;

export class Fractions {
    /** @param {number} from @param {number} to @param {number} width */
    constructor(from, to, width) {
        this.origin = from;
        this.width = width;
        /** What lies outside these times is not added. */
        this.from = from;
        this.to = to;
        this.scale = width / (to - from);
        /** By column and kind. Until `finish`, only of what lies within one column. */
        this.amounts = new Float64Array((width + 1) * COLUMN_SIZE);
        /** By how much whole columns have more of a kind from here on. */
        this.steps = new Float64Array(this.amounts.length);
    }

    /**
     * Takes a fraction of these times from one kind, and gives it to another.
     * @type {(taken: number, given: number, begin: number, end: number, fraction: number) => void}
     */
    move(taken, given, begin, end, fraction) {
        const left = (Math.max(begin, this.from) - this.origin) * this.scale;
        const right = Math.min((Math.min(end, this.to) - this.origin) * this.scale, this.width);
        if (right <= left)
            return;
        const {amounts, steps} = this, first = left | 0, last = right | 0;
        const atFirst = first * COLUMN_SIZE, atLast = last * COLUMN_SIZE;
        const inFirst = fraction * ((first === last ? right : first + 1) - left);
        amounts[atFirst + taken] -= inFirst;
        amounts[atFirst + given] += inFirst;
        if (first === last)
            return;
        amounts[atLast + taken] -= fraction * (right - last);
        amounts[atLast + given] += fraction * (right - last);
        steps[atFirst + COLUMN_SIZE + taken] -= fraction;
        steps[atFirst + COLUMN_SIZE + given] += fraction;
        steps[atLast + taken] += fraction;
        steps[atLast + given] -= fraction;
    }

    /**
     * @param {Level} level
     * @param {Uint8Array} kinds by name
     * @param {number[]} shown by kind, what is shown in its place
     * @param {boolean} coversParent or else it is drawn on nothing
     */
    addLevel(level, kinds, shown, coversParent) {
        const {boxes: {begin, end, name, parent, merged, contents}, first, end: last} =
            within(level, this.from, this.to);
        const mergedLength = MERGED_WIDTH_MIN[coversParent ? "inThread" : "inLevel"] / this.scale;
        for (let box = first; box < last; box++) {
            let taken = NOTHING;
            if (coversParent)
                taken = shown[parent[box] < 0 ? OUTSIDE : kinds[parent[box]]];
            if (merged[box] < 0) {
                this.move(taken, shown[kinds[name[box]]], begin[box], end[box], 1);
                continue;
            }
            const isFound = kinds[name[box]] === FOUND && !contents[merged[box] + HAS_OTHER_NAMES];
            for (let kind = 0; kind < BOX_KINDS; kind++) {
                const fraction = contents[merged[box] + FRACTIONS + kind];
                if (fraction)
                    this.move(taken, shown[isFound ? FOUND : kind], begin[box], end[box], fraction);
            }
            if (end[box] - begin[box] >= mergedLength)
                this.move(NOTHING, MERGED, begin[box], end[box], 1);
        }
    }

    /** Its stretches are stored as regions. @param {Level} level */
    addPath(level) {
        const {boxes: {begin, end, merged, contents}, first, end: last} = within(level, this.from, this.to);
        for (let box = first; box < last; box++)
            this.move(NOTHING, CRITICAL, begin[box], end[box],
                      merged[box] < 0 ? 1 : contents[merged[box] + FRACTIONS + REGION]);
    }

    /** @type {(thread: number, kinds: Uint8Array) => void} */
    addRecorded(thread, kinds) {
        const {begin, end, isCutShort} = facts.threads[thread], shown = shownKinds(thread);
        this.move(NOTHING, shown[OUTSIDE], begin, end, 1);
        if (isCutShort)
            this.move(NOTHING, UNKNOWN, end, runEnd, 1);
        for (const level of calls.levels[thread] ?? [])
            this.addLevel(level, kinds, shown, true);
        for (const level of criticalPath.levels[thread] ?? [])
            this.addPath(level);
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
     * Turns the amounts into fractions: divides each column by the number of threads that live in it, or by
     * `least` if that is more.
     * @param {number} least
     */
    finish(least) {
        const {amounts, steps} = this, whole = new Float64Array(NOTHING);
        for (let at = 0; at < amounts.length; at += COLUMN_SIZE) {
            let sum = 0;
            for (let kind = 0; kind < NOTHING; kind++) {
                whole[kind] += steps[at + kind];
                const amount = amounts[at + kind] + whole[kind];
                amounts[at + kind] = amount > ROUNDING_ERROR ? amount : 0;
                if (kind < MERGED)
                    sum += amounts[at + kind];
            }
            for (let kind = 0; kind < CRITICAL; kind++)
                amounts[at + kind] /= Math.max(sum, least);
            // Where nothing was recorded, the critical path is not known either.
            if (amounts[at + UNKNOWN] > 0.99)
                amounts[at + CRITICAL] = 0;
        }
        return this;
    }

    /** @type {(column: number, kind: number) => number} */
    of(column, kind) {
        return this.amounts[column * COLUMN_SIZE + kind];
    }
}

const ALL_SPANS = KINDS.map((_, kind) => kind === FOUND ? FOUND : SPAN);

/** By kind, the kind that this thread shows in its place. @param {number} thread */
export function shownKinds(thread) {
    const {idlesOutside} = facts.threads[thread], {doubtfulKinds} = processOf(thread);
    return KINDS.map((_, kind) => {
        if (doubtfulKinds >> kind & 1)
            return UNKNOWN;
        return idlesOutside && kind === OUTSIDE ? IDLE : kind;
    });
}

/** By name. What has been found has a kind of its own. */
export function kindsOfNames() {
    return foundNames().map((isFound, name) => isFound ? FOUND : facts.names[name].kind);
}

/** @type {(row: Row, kinds: Uint8Array, from: number, to: number, width: number) => Fractions} */
export function fractionsOf(row, kinds, from, to, width) {
    const fractions = new Fractions(from, to, width);
    if (row.type === "threads")
        row.threads.forEach(thread => fractions.addThread(thread, kinds));
    const shown = row.type === "calls" ? shownKinds(row.threads[0]) : ALL_SPANS;
    row.levels.forEach(level => fractions.addLevel(level, kinds, shown, false));
    return fractions.finish(Math.max(row.levels.length, 1));
}
