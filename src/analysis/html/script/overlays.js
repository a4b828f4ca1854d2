// Draws marks and messages over the rows of threads.
import {firstAtLeast} from "calls";
import {colour} from "dom";
import {foundNames} from "find";
import {rowPane, timeWidth, xOf} from "panes";
import {isOpen, listedRows} from "rows";
import {facts, marks, operations, RECEIVE} from "trace";
import {view} from "view";

/** @import {Row} from "rows" */

const ARROWS_MAX = 400; // more would hide what lies below them

/** @type {(pen: CanvasRenderingContext2D, row: Row, isFound: number) => void} */
function drawMarksOf(pen, row, isFound) {
    const found = foundNames(), top = rowPane.topOf(row), isTaken = new Set();
    pen.beginPath();
    for (const {name, times} of row.threads.flatMap(thread => marks[thread])) {
        for (let i = firstAtLeast(times, view.from); found[name] === isFound && times[i] <= view.to; i++) {
            const x = Math.round(xOf(times[i]));
            if (isTaken.has(x))
                continue;
            isTaken.add(x);
            pen.moveTo(x - 4, top);
            pen.lineTo(x + 4, top);
            pen.lineTo(x, top + 7);
        }
    }
    pen.fillStyle = colour(isFound ? "found" : "ink");
    pen.fill();
}

/** Whether no row below it shows its threads. @param {Row} row */
const isInnermost = row => row.type === "threads" && (row.threads.length === 1 || !isOpen(row));

/** @param {CanvasRenderingContext2D} pen */
export function drawMarks(pen) {
    for (const row of rowPane.visibleRows().filter(isInnermost))
        [0, 1].forEach(isFound => drawMarksOf(pen, row, isFound));
}

/** @type {(pen: CanvasRenderingContext2D, x0: number, y0: number, x1: number, y1: number) => void} */
function addArrow(pen, x0, y0, x1, y1) {
    const angle = Math.atan2(y1 - y0, x1 - x0);
    // A canvas leaves out lines that reach very far beyond it.
    const [from, to] = [-timeWidth(), 3 * timeWidth()].map(x => (x - x0) / (x1 - x0));
    const [start, stop] = x1 > x0 ? [Math.max(from, 0), Math.min(to, 1)] : [0, 1];
    pen.moveTo(x0 + start * (x1 - x0), y0 + start * (y1 - y0));
    pen.lineTo(x0 + stop * (x1 - x0), y0 + stop * (y1 - y0));
    for (const side of stop === 1 ? [-0.45, 0.45] : []) {
        pen.moveTo(x1, y1);
        pen.lineTo(x1 - 7 * Math.cos(angle + side), y1 - 7 * Math.sin(angle + side));
    }
}

/**
 * From the start of each send to the end of its receive, where one of the two rows is visible.
 * False if they are too many to be drawn.
 * @param {CanvasRenderingContext2D} pen
 */
export function drawMessages(pen) {
    const {count, kind, thread, partner, sent, end} = operations, height = rowPane.scroller.clientHeight;
    const middles = new Float64Array(facts.threads.length), chosen = [];

    for (const row of listedRows().filter(isInnermost)) {
        const middle = rowPane.topOf(row) + row.height / 2 - 2;
        row.threads.forEach(own => middles[own] = middle);
    }
    /** @param {number} y */
    const isVisible = y => y >= 0 && y <= height;
    for (let i = 0; i < count && chosen.length <= ARROWS_MAX; i++) {
        if (kind[i] !== RECEIVE || partner[i] < 0 || end[i] < view.from || sent[i] > view.to)
            continue;
        const from = middles[partner[i]], to = middles[thread[i]];
        if (from !== to && (isVisible(from) || isVisible(to)))
            chosen.push(i);
    }
    if (chosen.length > ARROWS_MAX)
        return false;
    pen.beginPath();
    for (const i of chosen)
        addArrow(pen, xOf(sent[i]), middles[partner[i]], xOf(end[i]), middles[thread[i]]);
    pen.strokeStyle = colour("ink");
    pen.globalAlpha = 0.6;
    pen.stroke();
    pen.globalAlpha = 1;
    return true;
}
