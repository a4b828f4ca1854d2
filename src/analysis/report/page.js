"use strict";
/**
 * @typedef {{track: string, boxes: number[]}} Row  Each box is begin, duration, name and count.
 * @typedef {{process: string, unit: string, name: number, rises: boolean, points: number[]}} Plot
 * @typedef {Record<string, string | number | null>} Entry
 * @typedef {{end: number, resolution: number, names: string[], rows: Row[], plots: Plot[],
 *            tables: Record<string, Entry[]>}} Data
 * @typedef {{top: number, height: number, label?: string, row?: Row, plot?: Plot}} Band
 */
const data = /** @type {Data} */ (Reflect.get(window, "tare"));
const AXIS = 22, LABEL = 18, ROW = 17, PLOT = 48, TABLE_ROWS = 500;
const TITLES = new Map([
    ["run", "Run"], ["regions", "Regions"], ["spans", "Spans"], ["points", "Marks and values"],
    ["counters", "Counters"], ["openmp", "Parallel regions"], ["barriers", "Barriers"],
    ["region_counters", "Counters by region"], ["thread_counters", "Counters by thread and region"],
    ["over_ranks", "Total time per rank"], ["ranks", "Ranks"], ["traffic", "Traffic"],
    ["missing_ranks", "Ranks that are not in the trace"],
    ["tree", "Call tree"], ["threads", "Threads"],
]);

/** @param {string} id */
const element = id => /** @type {HTMLElement} */ (document.getElementById(id));
const canvas = /** @type {HTMLCanvasElement} */ (element("timeline"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const whole = Math.max(data.end, 1);
let from = 0, shown = whole, width = 1;

/** @param {number} ns @param {number} digits */
function duration(ns, digits = 3) {
    const step = Math.min(3, Math.max(0, Math.floor(Math.log10(Math.abs(ns)) / 3)));
    return `${Number((ns / 1000 ** step).toPrecision(digits))} ${["ns", "µs", "ms", "s"][step]}`;
}

/** @param {number} value */
const figure = value => value.toLocaleString("en", {maximumFractionDigits: Math.abs(value) < 1000 ? 3 : 0});

/** @param {number} time */
const xOf = time => (time - from) / shown * width;

/** @returns {Band[]} */
function layOut() {
    /** @type {Band[]} */
    const bands = [];
    let top = AXIS;
    /** @param {number} height @param {Partial<Band>} band */
    const add = (height, band) => {
        bands.push({...band, top, height});
        top += height;
    };
    data.rows.forEach((row, i) => {
        if (row.track !== data.rows[i - 1]?.track)
            add(LABEL, {label: row.track});
        add(ROW, {row});
    });
    for (const plot of data.plots) {
        add(LABEL, {label: `${plot.process}: ${data.names[plot.name]}`});
        add(PLOT, {plot});
    }
    element("extent").style.height = `${top + 4}px`;
    return bands;
}
const bands = layOut();

/** The first box that ends at `time` or later. @param {number[]} boxes @param {number} time */
function search(boxes, time) {
    let low = 0, high = boxes.length / 4;
    while (low < high) {
        const middle = (low + high) >> 1;
        if (boxes[4 * middle] + boxes[4 * middle + 1] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return 4 * low;
}

/** @param {Row} row @param {number} y */
function drawRow({boxes}, y) {
    for (let i = search(boxes, from), drawn = -1; i < boxes.length && xOf(boxes[i]) < width; i += 4) {
        const left = Math.max(0, xOf(boxes[i])), right = Math.min(width, xOf(boxes[i] + boxes[i + 1]));
        if (right < drawn)
            continue;
        drawn = left + Math.max(1, right - left);
        pen.fillStyle = `hsl(${(boxes[i + 2] * 137.5 + 205) % 360} 55% ${boxes[i + 3] > 1 ? 80 : 72}%)`;
        pen.fillRect(left, y, Math.max(1, right - left - 0.5), ROW - 1);
        pen.fillStyle = "#1d2430";
        if (right - left > 24)
            pen.fillText(data.names[boxes[i + 2]].slice(0, (right - left - 6) / 6.7), left + 3, y + 12);
    }
}

/** Begin, end and level of each step. @param {Plot} plot @returns {number[][]} */
function steps({points, rises}) {
    const all = [];
    for (let i = 0; i < points.length - (rises ? 2 : 0); i += 2) {
        const begin = points[i], end = points[i + 2] ?? whole;
        const rate = 1e9 * (points[i + 3] - points[i + 1]) / Math.max(1, end - begin);
        all.push([begin, end, rises ? rate : points[i + 1]]);
    }
    return all;
}

/** @param {Plot} plot @param {number} level */
const levelText = (plot, level) => `${figure(level)} ${plot.unit}${plot.rises ? "/s" : ""}`;

/** @param {Plot} plot @param {number} y */
function drawPlot(plot, y) {
    const visible = steps(plot).filter(([begin, end]) => end >= from && begin <= from + shown);
    const levels = visible.map(step => step[2]);
    const high = Math.max(0, ...levels), low = Math.min(0, ...levels);
    const scale = (PLOT - 4) / (high - low || 1);
    pen.fillStyle = "#8db4dd";
    for (const [begin, end, level] of visible) {
        const left = Math.max(0, xOf(begin)), right = Math.min(width, xOf(end));
        pen.fillRect(left, y + 2 + high * scale, Math.max(1, right - left), -level * scale);
    }
    pen.fillStyle = "#1d2430";
    pen.fillText(`up to ${levelText(plot, high)}`, 3, y + 12);
}

function drawAxis() {
    const power = 10 ** Math.ceil(Math.log10(shown * 110 / width));
    const step = [power / 5, power / 2, power].find(size => size / shown * width >= 110) ?? power;
    pen.clearRect(0, 0, width, AXIS);
    pen.fillStyle = "#5b6472";
    for (let tick = Math.ceil(from / step); tick * step < from + shown; tick++) {
        pen.fillRect(xOf(tick * step), 0, 1, AXIS - 2);
        pen.fillText(duration(tick * step, 12), xOf(tick * step) + 4, 14);
    }
}

function draw() {
    const scroller = element("scroller"), height = scroller.clientHeight;
    width = scroller.clientWidth;
    Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px monospace";
    for (const band of bands) {
        const y = band.top - scroller.scrollTop;
        pen.fillStyle = "#1d2430";
        if (y + band.height < 0 || y > height)
            continue;
        if (band.row)
            drawRow(band.row, y);
        else if (band.plot)
            drawPlot(band.plot, y);
        else
            pen.fillText(band.label ?? "", 3, y + 13);
    }
    drawAxis();
    element("window").textContent = `Showing ${duration(shown)} from ${duration(from, 6)}`;
}

/** @param {number} factor @param {number} x the pixel that stays @param {number} shift in pixels */
function move(factor, x, shift = 0) {
    const fixed = from + (x - shift) / width * shown;
    shown = Math.min(whole, Math.max(20, shown * factor));
    from = Math.max(0, Math.min(whole - shown, fixed - x / width * shown));
    draw();
}

/** @param {MouseEvent} event */
function describe(event) {
    const y = event.offsetY + element("scroller").scrollTop, pixel = shown / width;
    const band = bands.find(({top, height}) => y >= top && y < top + height);
    const time = from + event.offsetX * pixel;
    if (band?.plot) {
        const step = steps(band.plot).find(([, end]) => end >= time);
        return step ? levelText(band.plot, step[2]) : "";
    }
    const boxes = band?.row?.boxes ?? [], i = search(boxes, time - pixel);
    if (!(boxes[i] <= time + pixel))
        return "";
    const others = boxes[i + 3] > 1 ? ` and ${figure(boxes[i + 3] - 1)} more` : "";
    return `${data.names[boxes[i + 2]]}${others}: ${duration(boxes[i + 1])} at ${duration(boxes[i], 9)}`;
}

/** @param {HTMLTableElement} table @param {Entry[]} entries */
function fill(table, entries) {
    const keys = Object.keys(entries[0]).filter(key => entries.some(entry => (entry[key] ?? "") !== ""));
    table.replaceChildren();
    const head = table.createTHead().insertRow(), body = table.createTBody();
    for (const key of keys) {
        const cell = head.appendChild(document.createElement("th"));
        const isText = entries.some(entry => typeof entry[key] === "string");
        cell.textContent = key.replace(/_ns$/, "").replace(/_/g, " ");
        cell.className = isText ? "text" : "";
        cell.onclick = () => fill(table, [...entries].sort((a, b) =>
            isText ? String(a[key]).localeCompare(String(b[key])) : Number(b[key]) - Number(a[key])));
    }
    for (const entry of entries.slice(0, TABLE_ROWS)) {
        const row = body.insertRow();
        for (const key of keys) {
            const cell = row.insertCell(), value = entry[key] ?? "";
            cell.className = typeof value === "string" ? "text" : "";
            cell.textContent = typeof value === "string" ? value
                : key.endsWith("_ns") ? duration(value) : figure(value);
        }
    }
    if (entries.length > TABLE_ROWS)
        table.createCaption().textContent = `The first ${TABLE_ROWS} of ${entries.length} rows`;
}

for (const [key, entries] of Object.entries(data.tables).filter(([, list]) => list.length)) {
    element("tables").appendChild(document.createElement("h2")).textContent = TITLES.get(key) ?? key;
    fill(element("tables").appendChild(document.createElement("table")), entries);
}
element("title").textContent = document.title = `tare: ${data.tables.run?.[0].command ?? "report"}`;
if (data.resolution)
    element("detail").textContent = `Calls within ${duration(data.resolution)} share a box; ` +
        "tare export --from and --to show each one.";

canvas.addEventListener("wheel", event => {
    if (!event.ctrlKey && !event.metaKey)
        return;
    event.preventDefault();
    move(1.003 ** event.deltaY, event.offsetX);
}, {passive: false});
canvas.addEventListener("pointermove", event => {
    if (event.buttons)
        move(1, 0, event.movementX);
    const text = describe(event);
    Object.assign(element("tip"), {textContent: text, hidden: !text});
    Object.assign(element("tip").style, {left: `${event.clientX + 12}px`, top: `${event.clientY + 12}px`});
});
canvas.onpointerleave = () => element("tip").hidden = true;
canvas.ondblclick = () => move(Infinity, 0);
addEventListener("keydown", ({key, ctrlKey}) => {
    if (!ctrlKey && "+=-".includes(key))
        move(key === "-" ? 2 : 0.5, width / 2);
});
element("scroller").onscroll = onresize = draw;
draw();
