// The heat map of point-to-point messages. With many ranks, a cell stands for a block of them, and a
// click zooms into it.
import {byId, clamp, colour, freshPen, inputById, handleKey} from "dom";
import {viewOfMessage} from "find";
import {reader} from "table";
import {counted, size} from "text";
import {hideTooltip, showTooltip} from "tooltip";
import {facts, tableOf} from "trace";
import {change, view} from "view";

const CELLS_MAX = 64, CELL_WIDTH_MAX = 72, MARGIN = 56, LABEL_GAP_MIN = 36;
const FAINTEST = 0.3; // the opacity of the least traffic

const table = tableOf("traffic"), canvas = /** @type {HTMLCanvasElement} */ (byId("matrix"));

export const hasTraffic = Boolean(table);

function readPairs() {
    const [senders, receivers, messages, bytes] = ["sender", "receiver", "messages", "bytes"].map(key => {
        const read = table && reader(table, key);
        return Float64Array.from(table?.rows ?? [], row => Number(read?.(row)));
    });
    const highest = (/** @type {number} */ most, /** @type {number} */ rank) => Math.max(most, rank);
    const ranks = 1 + Math.max(senders.reduce(highest, 0), receivers.reduce(highest, 0),
                               facts.processes.map(process => process.rank).reduce(highest, 0));
    return {senders, receivers, messages, bytes, ranks};
}

/** @type {ReturnType<readPairs> | undefined} */
let pairs;

/** The part that is in view, summed by cell. */
function sumCells() {
    pairs ??= readPairs();
    const {senders, receivers, ranks: all, ...amounts} = pairs;
    const ranks = clamp(Math.round(view.ranks) || all, 1, all), block = Math.ceil(ranks / CELLS_MAX);
    const count = Math.ceil(ranks / block);
    const [sender, receiver] = [view.sender, view.receiver].map(first => clamp(Math.round(first), 0, all - ranks));
    const messages = new Float64Array(count * count), bytes = new Float64Array(count * count);

    for (let i = 0; i < senders.length; i++) {
        const row = Math.floor((senders[i] - sender) / block), column = Math.floor((receivers[i] - receiver) / block);
        if (row >= 0 && row < count && column >= 0 && column < count) {
            messages[row * count + column] += amounts.messages[i];
            bytes[row * count + column] += amounts.bytes[i];
        }
    }
    const room = Math.min(byId("traffic").clientWidth, innerHeight - canvas.offsetTop - 50) - MARGIN;
    const width = clamp(Math.floor(room / count), 6, CELL_WIDTH_MAX);
    return {all, sender, receiver, block, count, messages, bytes, width};
}

/** @type {ReturnType<sumCells>} */
let cells;

function selectedCell() {
    const {count} = cells, cell = clamp(Math.round(view.cell), 0, count * count - 1);
    return {row: Math.floor(cell / count), column: cell % count};
}

/** @typedef {ReturnType<selectedCell>} Cell */

/** @param {Cell} cell */
function describe({row, column}) {
    const {all, sender, receiver, block, count, messages, bytes} = cells, at = row * count + column;
    /** @param {number} first */
    const ranks = first => block > 1 ? `ranks ${first}–${Math.min(first + block, all) - 1}` : `rank ${first}`;
    return [`${ranks(sender + row * block)} to ${ranks(receiver + column * block)}`,
            messages[at] ? `${counted(messages[at], "message")}, ${size(bytes[at])}` : "no message in the trace"];
}

/** @param {CanvasRenderingContext2D} pen */
function drawAxes(pen) {
    const {sender, receiver, block, count, width} = cells;
    pen.fillStyle = colour("faint");
    pen.fillText("to rank", MARGIN, MARGIN - 28);
    pen.fillText("from", 0, MARGIN - 10);
    for (let i = 0; i < count; i += Math.ceil(LABEL_GAP_MIN / width)) {
        pen.textAlign = "center";
        pen.fillText(String(receiver + i * block), MARGIN + (i + 0.5) * width, MARGIN - 10);
        pen.textAlign = "right";
        pen.fillText(String(sender + i * block), MARGIN - 6, MARGIN + (i + 0.5) * width);
    }
}

export function drawTraffic() {
    cells = sumCells();
    const {count, width, messages, bytes} = cells, isBytes = view.measure !== "messages";
    const amounts = isBytes ? bytes : messages, used = amounts.filter((_, at) => messages[at] > 0);
    const least = Math.min(...used), most = Math.max(...used), side = MARGIN + count * width + 16;
    const pen = freshPen(canvas, side, side);
    const text = isBytes ? size : (/** @type {number} */ n) => counted(n, "message");
    const [blank, full] = [colour("stripe"), colour("accent")], selected = selectedCell();

    amounts.forEach((amount, at) => {
        const fraction = most > least ? Math.log((amount + 1) / (least + 1)) / Math.log((most + 1) / (least + 1)) : 1;
        // Nearly equal amounts must not look far apart.
        const faintest = Math.max(FAINTEST, least / (most || 1));
        pen.fillStyle = messages[at] ? full : blank;
        pen.globalAlpha = messages[at] ? faintest + (1 - faintest) * fraction : 1;
        pen.fillRect(MARGIN + at % count * width, MARGIN + Math.floor(at / count) * width, width - 1, width - 1);
    });
    pen.globalAlpha = 1;
    drawAxes(pen);
    pen.strokeStyle = colour("ink");
    pen.strokeRect(MARGIN + selected.column * width - 0.5, MARGIN + selected.row * width - 0.5, width, width);
    inputById("measure").value = isBytes ? "bytes" : "messages";
    byId("scale").textContent = !used.length ? "" :
        `Point-to-point only. From ${text(least)} (faint) to ${text(most)} (full), on a log scale.`;
    byId("cell").textContent = describe(selected).join(": ");
}

/** @param {Cell} cell */
function enter({row, column}) {
    const {block, count} = cells, sender = cells.sender + row * block, receiver = cells.receiver + column * block;
    change({cell: row * count + column});
    change(block > 1 ? {sender, receiver, ranks: block, cell: 0} : viewOfMessage(sender, receiver));
}

/** @param {MouseEvent} event */
function cellAt({offsetX, offsetY}) {
    const [row, column] = [offsetY, offsetX].map(offset => Math.floor((offset - MARGIN) / cells.width));
    return Math.min(row, column) >= 0 && Math.max(row, column) < cells.count ? {row, column} : null;
}

/** @type {(rows: number, columns: number) => () => void} */
const moving = (rows, columns) => () => {
    const {row, column} = selectedCell(), last = cells.count - 1;
    change({cell: clamp(row + rows, 0, last) * cells.count + clamp(column + columns, 0, last)});
};

const showAll = () => change({sender: 0, receiver: 0, ranks: 0, cell: 0});

canvas.addEventListener("pointermove", event => {
    const cell = cellAt(event);
    showTooltip(cell ? describe(cell) : [], event.clientX, event.clientY);
});
canvas.onpointerleave = hideTooltip;
canvas.addEventListener("click", event => {
    const cell = cellAt(event);
    hideTooltip();
    if (cell)
        enter(cell);
});
canvas.addEventListener("keydown", event => handleKey(event, {
    ArrowUp: moving(-1, 0), ArrowDown: moving(1, 0), ArrowLeft: moving(0, -1), ArrowRight: moving(0, 1),
    Enter: () => enter(selectedCell()), t: () => enter(selectedCell()), Escape: showAll
}));
byId("all-ranks").onclick = showAll;
byId("measure").onchange = () => change({measure: inputById("measure").value});
