// What the keys, the pointer and the buttons do to the timeline.
import {firstAtLeast} from "calls";
import {boxAt, describe} from "details";
import {byId, clamp, inputById, handleKey} from "dom";
import {framing, selectNextFound} from "find";
import {axisPane, GUTTER, nsPerPixel, plotPane, rowPane, timeAt, xOf} from "panes";
import {listedRows, plotRows, rowsById, toggling} from "rows";
import {hideTooltip, showTooltip} from "tooltip";
import {marks} from "trace";
import {change, redrawSoon, runEnd, view} from "view";

/** @import {Pane} from "panes" */
/** @import {Row} from "rows" */

const CLICK_DISTANCE_MAX = 3; // pixels; a pointer that moves further is dragging
const WHEEL_PER_DOUBLING = 150; // pixels of scrolling that zoom by a factor of 2
const PAGE_ROWS = 15;
const PANS_PER_WINDOW = 5, STEPS_PER_WINDOW = 50; // presses of a key that cross the window

const windowLength = () => view.to - view.from;

/** The selected time if it is in view, and else the middle. */
const focusTime = () => view.at >= view.from && view.at <= view.to ? view.at : (view.from + view.to) / 2;

/** @type {(factor: number, time?: number) => void} */
function zoom(factor, time = focusTime()) {
    change({from: time - (time - view.from) / factor, to: time + (view.to - time) / factor});
}

const showAll = () => change({from: 0, to: runEnd});

/** @param {number} ns */
const pan = ns => change({from: view.from + ns, to: view.to + ns});

/** @param {number} direction 1 or -1 */
const panByKey = direction => pan(direction * windowLength() / PANS_PER_WINDOW);

/** @param {number} steps */
function selectRow(steps) {
    const rows = [...listedRows(), ...plotRows], now = rows.findIndex(row => row.id === view.row);
    if (rows.length)
        change({row: rows[clamp(now + steps, 0, rows.length - 1)].id, at: focusTime()});
}

/**
 * The middle of the next box of a level, or the next mark or value.
 * @type {(row: Row, now: number, direction: number) => number[]}
 */
function nextTimes(row, now, direction) {
    if (row.levels.length === 1) {
        const [{boxes, first, end}] = row.levels, near = firstAtLeast(boxes.end, now, first, end);
        return [near - 1, near, near + 1, near + 2].filter(box => box >= first && box < end)
            .map(box => (boxes.begin[box] + boxes.end[box]) / 2);
    }
    const lists = [...row.series, ...row.threads.flatMap(thread => marks[thread])];
    const step = row.type === "plot" ? [] : [clamp(now + direction * windowLength() / STEPS_PER_WINDOW, 0, runEnd)];
    return [...step, ...lists.map(({times}) =>
        direction > 0 ? times[firstAtLeast(times, Math.floor(now) + 1)] : times[firstAtLeast(times, now) - 1])];
}

/** @param {number} direction 1 or -1 */
function selectNextTime(direction) {
    const row = rowsById.get(view.row), now = focusTime();
    if (!row) {
        panByKey(direction);
        return;
    }
    const [at] = nextTimes(row, now, direction).filter(time => direction * (time - now) > 0)
        .sort((a, b) => direction * (a - b));
    if (at === undefined)
        return;
    change({at});
    if (at < view.from || at > view.to)
        pan(at - (view.from + view.to) / 2);
}

/** @type {(row: Row, from: number, to: number) => void} */
function zoomToBox(row, from, to) {
    const found = boxAt(row, from, to);
    if (found)
        change(framing(found.level.boxes.begin[found.box], found.level.boxes.end[found.box]));
    else
        zoom(4, from);
}

function enterSelection() {
    const row = rowsById.get(view.row);
    if (row?.children.length)
        change({toggled: toggling([row])});
    else if (row)
        zoomToBox(row, focusTime(), focusTime());
}

/** These work wherever the focus is, while the timeline is shown. */
export const timelineKeys = {
    "+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(1 / 2), "0": showAll,
    n: () => selectNextFound(1), N: () => selectNextFound(-1)
};

const panes = byId("panes");
panes.addEventListener("keydown", event => handleKey(event, {
    ShiftArrowLeft: () => panByKey(-1), ShiftArrowRight: () => panByKey(1),
    ArrowLeft: () => selectNextTime(-1), ArrowRight: () => selectNextTime(1),
    ArrowUp: () => selectRow(-1), ArrowDown: () => selectRow(1),
    PageUp: () => selectRow(-PAGE_ROWS), PageDown: () => selectRow(PAGE_ROWS),
    Home: () => selectRow(-Infinity), End: () => selectRow(Infinity),
    Enter: enterSelection, " ": enterSelection,
    Escape: () => change({row: "", at: -1})
}));

/** @type {{pane: Pane, clientX: number, clientY: number} | null} */
let pointer = null;

/** @type {{x: number, time: number, hasMoved: boolean} | null} */
let drag = null;

/**
 * What lies under the pointer: a row, and the times of its pixel.
 * @type {(pane: Pane, event: {clientX: number, clientY: number}) => {x: number, row?: Row, from: number, to: number}}
 */
function pointedAt(pane, {clientX, clientY}) {
    const {left, top} = pane.canvas.getBoundingClientRect(), x = Math.floor(clientX - left);
    return {x, row: pane.rowAt(clientY - top), from: timeAt(x), to: timeAt(x + 1)};
}

/** After each drawing too, since something else may now lie under the pointer. */
export function updateTooltip() {
    if (!pointer || drag?.hasMoved) {
        hideTooltip();
        return;
    }
    const {x, row, from, to} = pointedAt(pointer.pane, pointer);
    if (row)
        showTooltip(x < GUTTER ? [row.title] : describe(row, from, to), pointer.clientX, pointer.clientY);
    else
        hideTooltip();
}

/** The pixels that are being dragged over on the axis. */
export function draggedRange() {
    return drag?.hasMoved && pointer?.pane === axisPane ? [xOf(drag.time), pointedAt(axisPane, pointer).x] : null;
}

/** @type {(pane: Pane, event: PointerEvent) => void} */
function click(pane, event) {
    const {x, row, from, to} = pointedAt(pane, event), found = row && boxAt(row, from, to);
    if (row && x < GUTTER)
        change({row: row.id, toggled: toggling(row.children.length ? [row] : [])});
    else if (row && found && row.levels.length)
        change({row: row.id, at: (found.level.boxes.begin[found.box] + found.level.boxes.end[found.box]) / 2});
    else if (row)
        change({row: row.id, at: Math.round((from + to) / 2)});
}

/** @param {Pane} pane */
function listenTo(pane) {
    const {canvas} = pane;
    canvas.onpointerdown = event => {
        const {x, from} = pointedAt(pane, event);
        if (event.button !== 0)
            return;
        drag = {x, time: from, hasMoved: false};
        canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = event => {
        const {x, from} = pointedAt(pane, event);
        pointer = {pane, clientX: event.clientX, clientY: event.clientY};
        if (drag)
            drag.hasMoved ||= Math.abs(x - drag.x) > CLICK_DISTANCE_MAX;
        if (!drag?.hasMoved)
            updateTooltip();
        else if (pane === axisPane)
            redrawSoon();
        else
            pan(drag.time - from);
    };
    canvas.onpointerup = event => {
        const {from} = pointedAt(pane, event);
        if (drag?.hasMoved && pane === axisPane)
            change({from: Math.min(drag.time, from), to: Math.max(drag.time, from)});
        else if (drag && !drag.hasMoved)
            click(pane, event);
        drag = null;
        panes.focus({preventScroll: true});
    };
    canvas.onpointerleave = canvas.onpointercancel = () => {
        pointer = drag = null;
        hideTooltip();
    };
    canvas.ondblclick = event => {
        const {x, row, from, to} = pointedAt(pane, event);
        if (row && x >= GUTTER)
            zoomToBox(row, from, to);
    };
    canvas.addEventListener("wheel", event => {
        const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
        if (event.ctrlKey || event.metaKey)
            zoom(2 ** (-event.deltaY / WHEEL_PER_DOUBLING), Math.max(pointedAt(pane, event).from, view.from));
        else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
            pan(sideways * nsPerPixel());
        else
            return;
        event.preventDefault();
    }, {passive: false});
    pane.scroller.onscroll = redrawSoon;
}

[axisPane, rowPane, plotPane].forEach(listenTo);
byId("zoom-in").onclick = timelineKeys["+"];
byId("zoom-out").onclick = timelineKeys["-"];
byId("zoom-all").onclick = showAll;
byId("messages").onchange = () => change({messages: Number(inputById("messages").checked)});
byId("path").onchange = () => change({path: Number(inputById("path").checked)});
byId("find").oninput = () => change({find: inputById("find").value});
byId("find").onkeydown = event => handleKey(event, {Enter: timelineKeys.n, ShiftEnter: timelineKeys.N});
