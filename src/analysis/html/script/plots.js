// Draws values and counters. Each column of pixels reaches from its lowest value to its highest.
import {firstAtLeast} from "calls";
import {clamp, colour} from "dom";
import {GUTTER, nsPerPixel, plotPane, timeWidth, xOf} from "panes";
import {amount, counted, moment} from "text";
import {facts, processOf, RATES, threadLabel} from "trace";
import {view} from "view";

/** @import {Row} from "rows" */
/** @import {Series} from "trace" */

const LINES_MAX = 6; // more series are drawn as one band
const LOG_RATIO_MIN = 1e5;
const MARGIN = 5, KEY_HEIGHT = 18;
const DOTS_MAX = 100; // points of one series that are drawn one by one
const COLOURS = ["accent", "mpi", "region", "openmp-runtime", "openmp-work", "unknown"];
const DIGITS = {few: 6, all: 15};

/** @type {(value: number, series: Series, digits: number) => string} */
function valueText(value, {name, type}, digits) {
    if (Number.isNaN(value) && facts.names[name].unit !== undefined)
        return "not measured";
    const unit = facts.names[name].unit ?? "";
    return type === RATES ? `${amount(value, unit, DIGITS.few)}/s` : amount(value, unit, digits);
}

/** Whether a value holds until the next, which it may not across a pause. @param {Series} series */
const holds = ({thread}) => !processOf(thread).wasPaused;

/** By column of pixels, the lowest and the highest value of these series. @param {Series[]} list */
function bandOf(list) {
    const width = timeWidth(), scale = 1 / nsPerPixel();
    const lows = new Float64Array(width).fill(Infinity), highs = new Float64Array(width).fill(-Infinity);
    const isNotFinite = new Uint8Array(width);

    for (const one of list) {
        const {type, times, values, notFinite} = one, next = holds(one) ? 1 : 0;
        const end = Math.min(firstAtLeast(times, view.to + 1) + 1, times.length);
        for (let i = Math.max(firstAtLeast(times, view.from) - 1, 0); i < end; i++) {
            // A rate holds since the point before, and a value until the next.
            const other = times[type === RATES ? i - 1 : i + next] ?? times[i];
            const from = Math.min(times[i], other), to = Math.max(times[i], other);
            if (to < view.from || from > view.to)
                continue;
            const first = clamp(Math.floor((from - view.from) * scale), 0, width - 1);
            const last = Math.min(Math.floor((to - view.from) * scale), width - 1);
            if (!Number.isFinite(values[i])) {
                if (notFinite > 0 && from >= view.from)
                    isNotFinite[first] = 1;
                continue;
            }
            for (let x = first, value = values[i]; x <= last; x++) {
                if (value < lows[x])
                    lows[x] = value;
                if (value > highs[x])
                    highs[x] = value;
            }
        }
    }
    return {lows, highs, isNotFinite};
}

/**
 * What is in view, and the scale on which it is drawn.
 * @param {Row} row
 */
function extentOf(row) {
    const bands = (row.series.length > LINES_MAX ? [row.series] : row.series.map(one => [one])).map(bandOf);
    const lowest = Math.min(...bands.map(band => Math.min(...band.lows)));
    const highest = Math.max(...bands.map(band => Math.max(...band.highs)));
    const leastAboveZero = Math.min(...bands.map(({lows, highs}) =>
        Math.min(...lows.filter(low => low > 0), ...highs.filter(high => high > 0))));
    const isLog = lowest >= 0 && highest / leastAboveZero >= LOG_RATIO_MIN && row.series[0].type !== RATES;
    // On a log scale, zero lies at the bottom. Else halves are taken, whose difference cannot overflow.
    const bottom = isLog && lowest === 0 ? leastAboveZero / 10 : lowest;
    const scaled = (/** @type {number} */ value) => isLog ? Math.log(Math.max(value, bottom)) : value / 2;
    const above = bands.length > 1 ? KEY_HEIGHT : MARGIN;
    const yOf = (/** @type {number} */ value) => plotPane.topOf(row) + above + (row.height - above - MARGIN) *
        (highest > lowest ? (scaled(highest) - scaled(value)) / (scaled(highest) - scaled(bottom)) : 0.5);
    return {bands, lowest, highest, isLog, yOf};
}

/** @type {(pen: CanvasRenderingContext2D, series: Series, yOf: (value: number) => number) => void} */
function drawDots(pen, {type, times, values}, yOf) {
    const first = firstAtLeast(times, view.from), end = firstAtLeast(times, view.to + 1);
    if (type === RATES || end - first > DOTS_MAX)
        return;
    for (let i = first; i < end; i++)
        if (Number.isFinite(values[i]))
            pen.fillRect(Math.floor(xOf(times[i])) - 2, yOf(values[i]) - 2, 5, 4);
}

/** Whose line has which colour. @type {(pen: CanvasRenderingContext2D, row: Row) => void} */
function drawKey(pen, row) {
    let right = GUTTER + timeWidth();
    for (const [i, {thread}] of [...row.series.entries()].reverse()) {
        const label = threadLabel(thread).replace(/ \(.*/, "");
        right -= pen.measureText(label).width + 12;
        pen.fillStyle = colour(COLOURS[i]);
        pen.fillText(label, right, plotPane.topOf(row) + KEY_HEIGHT / 2);
    }
}

/** @type {(pen: CanvasRenderingContext2D, row: Row) => void} */
function drawPlot(pen, row) {
    const {bands, lowest, highest, isLog, yOf} = extentOf(row), top = plotPane.topOf(row);

    bands.forEach(({lows, highs}, i) => {
        pen.fillStyle = colour(COLOURS[i]);
        for (let x = 0; x < lows.length; x++)
            if (lows[x] <= highs[x])
                pen.fillRect(GUTTER + x, yOf(highs[x]) - 1, 1, yOf(lows[x]) - yOf(highs[x]) + 2);
        if (row.series.length <= LINES_MAX)
            drawDots(pen, row.series[i], yOf);
    });
    if (bands.length > 1)
        drawKey(pen, row);
    pen.fillStyle = colour("waiting");
    for (const {isNotFinite} of bands)
        for (let x = 0; x < isNotFinite.length; x++)
            if (isNotFinite[x])
                pen.fillRect(GUTTER + x - 1, top + 1, 3, MARGIN + 2);
    pen.fillStyle = colour("line");
    pen.fillRect(0, top + row.height - 1, GUTTER + timeWidth(), 1);
    if (lowest > highest)
        return;
    // Enough digits to tell the two apart.
    const digits = DIGITS.few / 2 + Math.ceil(Math.log10(Math.abs(highest) / (highest - lowest))) || 0;
    const [min, max] = [lowest, highest].map(value =>
        valueText(value, row.series[0], clamp(digits, DIGITS.few, DIGITS.all)));
    pen.fillStyle = colour("faint");
    pen.fillText(`max ${max}`, 16, top + 28, GUTTER - 20);
    pen.fillText(`min ${min}${isLog ? ", log scale" : ""}`, 16, top + 44, GUTTER - 20);
}

/** @param {CanvasRenderingContext2D} pen */
export function drawPlots(pen) {
    plotPane.visibleRows().forEach(row => drawPlot(pen, row));
}

/**
 * The points in these times, or else the one that holds there.
 * @type {(series: Series, from: number, to: number) => Float64Array}
 */
function valuesIn(series, from, to) {
    const {type, times, values} = series;
    const first = firstAtLeast(times, from), end = firstAtLeast(times, Math.floor(to) + 1);
    if (type === RATES)
        return values.subarray(first, times[end - 1] === to ? end : end + 1);
    const isBetween = end === first && first > 0 && first < times.length;
    return values.subarray(isBetween && holds(series) ? first - 1 : first, end);
}

/** @type {(row: Row, from: number, to: number) => string[]} */
export function describePlot(row, from, to) {
    const all = row.series.map(one => ({one, sorted: valuesIn(one, from, to).slice().sort()}))
        .filter(({sorted}) => sorted.length)
        .map(({one, sorted}) => ({one, lowest: sorted[0], hasNaN: Number.isNaN(sorted.at(-1)),
                                  highest: sorted.filter(value => !Number.isNaN(value)).at(-1) ?? NaN}))
        .sort((a, b) => b.highest - a.highest);
    const lines = all.map(({one, lowest, highest, hasNaN}) => {
        const values = new Set([lowest, highest].map(value => valueText(value, one, DIGITS.all)));
        const rest = hasNaN && !Number.isNaN(lowest) ? `, and ${valueText(NaN, one, DIGITS.all)}` : "";
        return `${threadLabel(one.thread)}: ${[...values].join(" to ")}${rest}`;
    });
    if (lines.length > LINES_MAX)
        lines.splice(LINES_MAX / 2, lines.length - LINES_MAX, counted(lines.length - LINES_MAX, "other"));
    return [row.title, ...lines, `at ${moment((from + to) / 2, nsPerPixel())}`];
}
