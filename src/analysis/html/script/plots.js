// Draws values and counters. Each column of pixels reaches from its lowest value to its highest.
import {firstAtLeast} from "calls";
import {clamp, colour} from "dom";
import {GUTTER, nsPerPixel, plotPane, timeWidth} from "panes";
import {amount, counted, moment} from "text";
import {facts, RATES, threadLabel} from "trace";
import {view} from "view";

/** @import {Row} from "rows" */
/** @import {Series} from "trace" */

const LINES_MAX = 6; // more series are drawn as one band
const LOG_RATIO_MIN = 1e5;
const MARGIN = 5;

/** @type {(value: number, series: Series) => string} */
function valueText(value, {name, type}) {
    if (Number.isNaN(value) && facts.names[name].unit !== undefined)
        return "not measured";
    return amount(value, facts.names[name].unit ?? "") + (type === RATES ? "/s" : "");
}

/** @param {Series[]} list */
function bandOf(list) {
    const width = timeWidth(), scale = 1 / nsPerPixel();
    const lows = new Float64Array(width).fill(Infinity), highs = new Float64Array(width).fill(-Infinity);
    const isNotFinite = new Uint8Array(width);

    for (const {type, times, values, notFinite} of list) {
        const end = Math.min(firstAtLeast(times, view.to + 1) + 1, times.length);
        for (let i = Math.max(firstAtLeast(times, view.from) - 1, 0); i < end; i++) {
            // A rate holds since the point before, and a value until the next.
            const other = times[type === RATES ? i - 1 : i + 1] ?? times[i];
            const from = Math.min(times[i], other), to = Math.max(times[i], other);
            if (to < view.from || from > view.to)
                continue;
            const first = clamp(Math.floor((from - view.from) * scale), 0, width - 1);
            const last = Math.min(Math.floor((to - view.from) * scale), width - 1);
            if (!Number.isFinite(values[i])) {
                isNotFinite[first] |= Number(notFinite > 0 && from >= view.from);
                continue;
            }
            for (let x = first; x <= last; x++) {
                lows[x] = Math.min(lows[x], values[i]);
                highs[x] = Math.max(highs[x], values[i]);
            }
        }
    }
    return {lows, highs, isNotFinite};
}

/**
 * What is in view, and the scale on which it is drawn.
 * @param {Row} row
 */
export function extentOf(row) {
    const bands = (row.series.length > LINES_MAX ? [row.series] : row.series.map(one => [one])).map(bandOf);
    const lowest = Math.min(...bands.map(band => Math.min(...band.lows)));
    const highest = Math.max(...bands.map(band => Math.max(...band.highs)));
    return {bands, lowest, highest, isLog: lowest > 0 && highest / lowest >= LOG_RATIO_MIN};
}

/** @type {(pen: CanvasRenderingContext2D, row: Row) => void} */
function drawPlot(pen, row) {
    const {bands, lowest, highest, isLog} = extentOf(row), top = plotPane.topOf(row);
    // Halves, whose difference cannot overflow.
    const scaled = isLog ? Math.log : (/** @type {number} */ value) => value / 2;
    const yOf = (/** @type {number} */ value) => top + MARGIN + (row.height - 2 * MARGIN) *
        (highest > lowest ? (scaled(highest) - scaled(value)) / (scaled(highest) - scaled(lowest)) : 0.5);

    pen.fillStyle = colour("accent");
    for (const {lows, highs} of bands)
        for (let x = 0; x < lows.length; x++)
            if (lows[x] <= highs[x])
                pen.fillRect(GUTTER + x, yOf(highs[x]) - 1, 1, yOf(lows[x]) - yOf(highs[x]) + 2);
    pen.fillStyle = colour("waiting");
    for (const {isNotFinite} of bands)
        isNotFinite.forEach((is, x) => is && pen.fillRect(GUTTER + x - 1, top + 1, 3, MARGIN + 2));
    pen.fillStyle = colour("line");
    pen.fillRect(0, top + row.height - 1, GUTTER + timeWidth(), 1);
    if (lowest > highest)
        return;
    pen.fillStyle = colour("faint");
    pen.fillText(`max ${valueText(highest, row.series[0])}`, 16, top + 28, GUTTER - 20);
    pen.fillText(`min ${valueText(lowest, row.series[0])}${isLog ? ", log scale" : ""}`, 16, top + 44,
                 GUTTER - 20);
}

/** @param {CanvasRenderingContext2D} pen */
export function drawPlots(pen) {
    plotPane.visibleRows().forEach(row => drawPlot(pen, row));
}

/**
 * The points in these times, or else the one that holds there.
 * @type {(series: Series, from: number, to: number) => Float64Array}
 */
function valuesIn({type, times, values}, from, to) {
    const first = firstAtLeast(times, from), end = firstAtLeast(times, Math.floor(to) + 1);
    if (type === RATES)
        return values.subarray(first, times[end - 1] === to ? end : end + 1);
    return values.subarray(end > first || first === 0 || first === times.length ? first : first - 1, end);
}

/** @type {(row: Row, from: number, to: number) => string[]} */
export function describePlot(row, from, to) {
    const all = row.series.map(one => ({one, sorted: valuesIn(one, from, to).slice().sort()}))
        .filter(({sorted}) => sorted.length)
        .map(({one, sorted}) => ({one, lowest: sorted[0], hasNaN: Number.isNaN(sorted.at(-1)),
                                  highest: sorted.filter(value => !Number.isNaN(value)).at(-1) ?? NaN}))
        .sort((a, b) => b.highest - a.highest);
    const lines = all.map(({one, lowest, highest, hasNaN}) => {
        const values = new Set([lowest, highest].map(value => valueText(value, one)));
        const rest = hasNaN && !Number.isNaN(lowest) ? `, and ${valueText(NaN, one)}` : "";
        return `${threadLabel(one.thread)}: ${[...values].join(" to ")}${rest}`;
    });
    if (lines.length > LINES_MAX)
        lines.splice(LINES_MAX / 2, lines.length - LINES_MAX, counted(lines.length - LINES_MAX, "other"));
    return [row.title, ...lines, `at ${moment((from + to) / 2, nsPerPixel())}`];
}
