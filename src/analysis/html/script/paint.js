// Draws the rows of threads, calls and spans. Each column of pixels is a stack of colours, in which
// each kind has a height in proportion to its time there.
import {CALLS, within} from "calls";
import {colour, element} from "dom";
import {CRITICAL, kindsOfNames, MERGED, fractionsOf, shownKinds} from "fractions";
import {FOUND, KINDS, UNKNOWN} from "kinds";
import {GUTTER, nsPerPixel, rowPane, timeWidth, xOf} from "panes";
import {counted, shortened} from "text";
import {facts} from "trace";
import {view} from "view";

/** @import {Row} from "rows" */
/** @import {Fractions} from "fractions" */
/** @typedef {{kinds: number[][], paper: number[], path: number[]}} Palette */

/** Below a row of threads, for the critical path. */
const PATH_HEIGHT = 4;
export const LETTER_WIDTH = 6.6;

const EDGED_WIDTH_MIN = 4; // of a box, from which on it has a gap before it
const FOUND_HEIGHT_MIN = 3;
const STRIPE_PERIOD = 6, STRIPE_WIDTH = 2, STRIPE_OPACITY = 0.6; // of the stripes on merged boxes

const strip = element("canvas");

/** @param {string} name */
const channelsOf = name => [1, 3, 5].map(at => parseInt(colour(name).slice(at, at + 2), 16));

/** @type {(pixels: Uint8ClampedArray, at: number, channels: number[], fraction: number) => void} */
function blend(pixels, at, channels, fraction) {
    for (let i = 0; i < 3; i++)
        pixels[at + i] += fraction * (channels[i] - pixels[at + i]);
}

/**
 * From the bottom up. A pixel that two kinds share has both colours.
 * @type {(image: ImageData, x: number, height: number, fractions: Fractions, palette: Palette) => void}
 */
function paintStack({data, width}, x, height, fractions, palette) {
    const isMerged = fractions.of(x, MERGED) >= 0.5;
    let kind = 0, left = height * fractions.of(x, 0);

    for (let y = height - 1; y >= 0; y--) {
        let red = 0, green = 0, blue = 0;
        for (let room = 1; room > 1e-6;) {
            while (left <= 0) {
                kind++;
                left = kind < KINDS.length ? height * fractions.of(x, kind) : Infinity;
            }
            const isBlank = kind >= KINDS.length || (kind === UNKNOWN && x % 2 !== y % 2);
            const channels = isBlank ? palette.paper : palette.kinds[kind], part = Math.min(room, left);
            red += part * channels[0];
            green += part * channels[1];
            blue += part * channels[2];
            room -= part;
            left -= part;
        }
        const at = 4 * (y * width + x);
        data[at] = red;
        data[at + 1] = green;
        data[at + 2] = blue;
        data[at + 3] = 255;
        if (isMerged && (x + y) % STRIPE_PERIOD < STRIPE_WIDTH)
            blend(data, at, kind < KINDS.length ? palette.paper : palette.kinds[UNKNOWN], STRIPE_OPACITY);
        // However short, what was looked for must be seen.
        if (y < FOUND_HEIGHT_MIN && fractions.of(x, FOUND))
            blend(data, at, palette.kinds[FOUND], 1);
    }
}

/** @type {(image: ImageData, x: number, top: number, fraction: number, palette: Palette) => void} */
function paintPath({data, width}, x, top, fraction, palette) {
    for (let y = top; y < top + PATH_HEIGHT - 1; y++) {
        data.set(palette.path, 4 * (y * width + x));
        data[4 * (y * width + x) + 3] = 255 * fraction;
    }
}

/** @type {(row: Row, fractions: Fractions, palette: Palette) => ImageData} */
function imageOf(row, fractions, palette) {
    const image = new ImageData(fractions.width, row.height);
    const height = row.height - (row.type === "threads" ? PATH_HEIGHT : 1);
    for (let x = 0; x < fractions.width; x++) {
        paintStack(image, x, height, fractions, palette);
        if (row.type === "threads" && view.path && hasPath)
            paintPath(image, x, height, fractions.of(x, CRITICAL), palette);
    }
    return image;
}

export const pathName = facts.isPathEstimate ? "estimated critical path" : "critical path";

/** With one thread, all of the run is on the critical path, so that is not shown. */
export const hasPath = !facts.isSummary &&
    facts.threads.filter(thread => !facts.processes[thread.process].isSampler).length > 1;

/** @type {(row: Row, box: number) => string} */
function labelOf(row, box) {
    const [{boxes}] = row.levels, {text, kind} = facts.names[boxes.name[box]];
    if (boxes.merged[box] >= 0)
        return `${counted(boxes.contents[boxes.merged[box] + CALLS], "call")}, merged`;
    if (row.type === "calls" && shownKinds(row.threads[0])[kind] === UNKNOWN)
        return `not recorded, in ${text}`;
    return text + (boxes.isUnfinished[box] ? " (unfinished)" : "");
}

/** @type {(pen: CanvasRenderingContext2D, row: Row) => void} */
function labelBoxes(pen, row) {
    const {boxes, first, end} = within(row.levels[0], view.from, view.to), top = rowPane.topOf(row);
    const shortest = EDGED_WIDTH_MIN * nsPerPixel(), paper = colour("paper"), ink = colour("on-box");

    for (let box = first; box < end; box++) {
        if (boxes.end[box] - boxes.begin[box] < shortest)
            continue;
        const left = Math.max(xOf(boxes.begin[box]), GUTTER - 1);
        const room = Math.min(xOf(boxes.end[box]), GUTTER + timeWidth()) - left - 6;
        pen.fillStyle = paper;
        pen.fillRect(Math.round(left), top, 1, row.height);
        pen.fillStyle = ink;
        if (room > LETTER_WIDTH)
            pen.fillText(shortened(labelOf(row, box), Math.floor(room / LETTER_WIDTH)),
                         left + 4, top + row.height / 2, room);
    }
}

/** @param {CanvasRenderingContext2D} pen */
export function paintRows(pen) {
    const kinds = kindsOfNames(), rows = rowPane.visibleRows();
    const palette = {kinds: KINDS.map(kind => channelsOf(kind.colour)),
                     paper: channelsOf("paper"), path: channelsOf("path")};
    const stripPen = /** @type {CanvasRenderingContext2D} */ (strip.getContext("2d"));

    strip.width = timeWidth();
    strip.height = Math.max(rowPane.scroller.clientHeight, 1);
    for (const row of rows) {
        const fractions = fractionsOf(row, kinds, view.from, view.to, timeWidth());
        stripPen.putImageData(imageOf(row, fractions, palette), 0, rowPane.topOf(row));
    }
    pen.imageSmoothingEnabled = false;
    pen.drawImage(strip, GUTTER, 0);
    rows.filter(row => row.levels.length === 1).forEach(row => labelBoxes(pen, row));
}
