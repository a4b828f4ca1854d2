// Puts the timeline together: its axis, rows, plots, labels and selection.
import {draggedRange, updateTooltip} from "commands";
import {boxAt, describe} from "details";
import {byId, colour, inputById} from "dom";
import {foundNames} from "find";
import {legendEntries, limitsText} from "legend";
import {drawMarks, drawMessages} from "overlays";
import {hasPath, LETTER_WIDTH, paintRows} from "paint";
import {AXIS_HEIGHT, axisPane, GUTTER, measurePanes, nsPerPixel, paneOf, plotPane, rowPane, timeWidth,
        xOf} from "panes";
import {drawPlots} from "plots";
import {isOpen, rowsById} from "rows";
import {duration, moment, shortened} from "text";
import {operations} from "trace";
import {view} from "view";

/** @import {Pane} from "panes" */
/** @import {Row} from "rows" */

const TICK_GAP_MIN = 110;
const INDENT = 10;

function drawAxis() {
    const pen = axisPane.freshPen(), least = Math.max(TICK_GAP_MIN * nsPerPixel(), 1);
    const power = 10 ** Math.floor(Math.log10(least)), range = draggedRange();
    const step = power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);

    pen.fillStyle = colour("line");
    if (range)
        pen.fillRect(range[0], 0, range[1] - range[0], AXIS_HEIGHT);
    pen.fillStyle = colour("faint");
    for (let time = Math.ceil(view.from / step) * step; time < view.to; time += step) {
        const x = Math.round(xOf(time)), label = moment(time, step, view.to);
        pen.fillRect(x, 4, 1, 18);
        if (x + 4 + pen.measureText(label).width <= GUTTER + timeWidth())
            pen.fillText(label, x + 4, 11);
    }
}

/** @type {(pen: CanvasRenderingContext2D, pane: Pane, row: Row) => void} */
function drawLabel(pen, pane, row) {
    const top = pane.topOf(row), left = 4 + INDENT * row.indent, room = GUTTER - left - 16;
    const middle = top + (row.type === "plot" ? 11 : row.height / 2);
    // The end of an event's name tells it from the others.
    const label = row.type === "plot" ? row.label.replace(/^\w+:::/, "") : row.label;

    pen.fillStyle = colour(row.type === "calls" ? "faint" : "ink");
    if (row.children.length)
        pen.fillText(isOpen(row) ? "▾" : "▸", left, middle);
    pen.fillText(shortened(label, Math.floor(room / LETTER_WIDTH) + 1), left + 12, middle, room);
}

/** @type {(pen: CanvasRenderingContext2D, pane: Pane) => void} */
function drawSelection(pen, pane) {
    const row = rowsById.get(view.row), found = row?.levels.length ? boxAt(row, view.at, view.at) : undefined;
    pen.fillStyle = pen.strokeStyle = colour("accent");
    if (view.at >= 0)
        pen.fillRect(Math.round(xOf(view.at)), 0, 1, pane.scroller.clientHeight);
    if (!row || !found || !pane.visibleRows().includes(row))
        return;
    const left = Math.max(xOf(found.level.boxes.begin[found.box]), 0);
    const right = Math.min(xOf(found.level.boxes.end[found.box]), 2 * (GUTTER + timeWidth()));
    pen.lineWidth = 2;
    pen.strokeRect(left, pane.topOf(row), right - left, row.height - 1);
}

/** @type {(pane: Pane, drawContents: (pen: CanvasRenderingContext2D) => void) => void} */
function drawPane(pane, drawContents) {
    const pen = pane.freshPen(), rows = pane.visibleRows();
    pen.fillStyle = colour("line");
    for (const row of rows.filter(row => row.id === view.row))
        pen.fillRect(0, pane.topOf(row), GUTTER, row.height);
    rows.forEach(row => drawLabel(pen, pane, row));
    if (pane === plotPane)
        drawContents(pen);
    pen.rect(GUTTER, 0, timeWidth(), pane.scroller.clientHeight);
    pen.clip();
    if (pane === rowPane)
        drawContents(pen);
    drawSelection(pen, pane);
}

function selectionText() {
    const row = rowsById.get(view.row);
    if (!row)
        return "Ctrl and the wheel zoom, and dragging moves. Click a call to keep its details here.";
    const lines = view.at >= 0 ? describe(row, view.at, view.at) : [];
    return (lines.length ? lines : [row.title]).join(" · ").replace(": · ", ": ");
}

/** @param {boolean} hasAllArrows */
function windowText(hasAllArrows) {
    return [`${duration(view.to - view.from)} from ${moment(view.from, nsPerPixel(), view.to)}`,
            view.find && !foundNames().includes(1) && "no name has that text",
            !hasAllArrows && "zoom in to see the messages"].filter(Boolean).join(" · ");
}

/** A live region is read out whenever it is set. @type {(id: string, text: string) => void} */
function setText(id, text) {
    if (byId(id).textContent !== text)
        byId(id).textContent = text;
}

let scrolledTo = "";

export function drawTimeline() {
    const selected = rowsById.get(view.row);
    let hasAllArrows = true;

    inputById("find").value = view.find;
    inputById("messages").checked = Boolean(view.messages);
    inputById("path").checked = Boolean(view.path);
    byId("legend").replaceChildren(...legendEntries());
    measurePanes();
    setText("selection", selectionText());
    if (selected && scrolledTo !== `${view.row} ${view.at}`)
        paneOf(selected).scrollTo(selected);
    scrolledTo = `${view.row} ${view.at}`;
    drawAxis();
    drawPane(rowPane, pen => {
        paintRows(pen);
        drawMarks(pen);
        hasAllArrows = !view.messages || drawMessages(pen);
    });
    drawPane(plotPane, drawPlots);
    setText("window", windowText(hasAllArrows));
    updateTooltip();
}

setText("limits", limitsText());
/** @type {HTMLElement} */ (byId("messages").parentElement).hidden = !operations.count;
/** @type {HTMLElement} */ (byId("path").parentElement).hidden = !hasPath;
