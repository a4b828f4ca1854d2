// Flame graphs of the call tree and of the sampled code. The outermost frames are at the top.
import {byId, element, link, obeyKey} from "dom";
import {isName, showInTimeline} from "find";
import {KINDS, OUTSIDE, REGION} from "kinds";
import {LETTER_WIDTH} from "paint";
import {reader} from "table";
import {counted, duration, percent, shortened} from "text";
import {hideTooltip, showTooltip} from "tooltip";
import {facts, tableOf} from "trace";
import {change, view} from "view";

/** @import {Table} from "table" */

/**
 * @typedef {object} Frame
 * @property {number} index in its graph, where parents come first
 * @property {string} name
 * @property {string} region by which the timeline shows it, or ""
 * @property {number} kind
 * @property {number} ns
 * @property {string[]} notes
 * @property {Frame | null} parent
 * @property {Frame[]} children
 */

const HEIGHT = 20, WIDTH_MIN = 2, LEVELS_MAX = 100, ANCESTORS_MAX = 10;

const kindOfName = new Map(facts.names.map(({text, kind}) => [text, kind]));

/** @type {(frames: Frame[], parent: Frame | null, name: string, more?: Partial<Frame>) => Frame} */
function addFrame(frames, parent, name, more = {}) {
    const frame = {index: frames.length, name, region: parent?.region ?? "", kind: parent?.kind ?? OUTSIDE,
                   ns: 0, notes: [], parent, children: [], ...more};
    parent?.children.push(frame);
    frames.push(frame);
    return frame;
}

/** No frame is narrower than its children, though its own time may be absent or an estimate. */
function widenParents(/** @type {Frame[]} */ frames) {
    for (const frame of [...frames].reverse()) {
        frame.children.sort((a, b) => b.ns - a.ns);
        frame.ns = Math.max(frame.ns, frame.children.reduce((sum, child) => sum + child.ns, 0));
    }
    return frames;
}

/** @param {Table} table */
function framesOfTree(table) {
    const [name, depth, total, self, calls, estimated] =
        ["name", "depth", "total_ns", "self_ns", "calls", "estimated"].map(key => reader(table, key));
    const ns = facts.threads.reduce((sum, {process, begin, end}) =>
        sum + (facts.processes[process].isSampler ? 0 : end - begin), 0);
    /** @type {Frame[]} */
    const frames = [], path = [addFrame(frames, null, "all threads", {ns})];

    for (const row of table.rows) {
        const text = String(name(row) ?? ""), level = Number(depth(row));
        const notes = [calls(row) === null ? "" : counted(Number(calls(row)), "call"),
                       self(row) === null ? "" : `${duration(Number(self(row)))} in itself`,
                       total(row) === null ? "its own time was not measured" : "",
                       estimated(row) ? "an estimate" : ""].filter(Boolean);
        path[level + 1] = addFrame(frames, path[level], text,
                                   {region: text, kind: kindOfName.get(text) ?? REGION, ns: Number(total(row)), notes});
    }
    return widenParents(frames);
}

/** @param {Table} table */
function framesOfCode(table) {
    const [region, own, inlined, file, line, ns] =
        ["region", "function", "inlined", "file", "line", "self_ns"].map(key => reader(table, key));
    /** @type {Frame[]} */
    const frames = [], root = addFrame(frames, null, "all samples");
    /** @type {Map<string, Frame>} */
    const known = new Map();

    for (const row of table.rows) {
        const around = String(region(row) ?? "");
        const names = [around || "outside any region", own(row), ...String(inlined(row) ?? "").split(" > "),
                       file(row) && `${file(row)}:${line(row)}`].filter(Boolean).map(String);
        let frame = root;
        for (const name of names) {
            const key = `${frame.index} ${name}`;
            frame = known.get(key) ??
                addFrame(frames, frame, name, {region: around, kind: kindOfName.get(around) ?? OUTSIDE});
            frame.ns += Number(ns(row));
            known.set(key, frame);
        }
    }
    return widenParents(frames);
}

class Graph {
    /** @param {"regions" | "code"} key of the view @param {string} title @param {Frame[]} frames */
    constructor(key, title, frames) {
        this.key = key;
        this.frames = frames;
        this.flames = element("div", {className: "flames", id: `flame-${key}`});
        this.selection = element("p", {className: "selection"});
        /** @type {Map<Frame, HTMLElement>} */
        this.buttons = new Map();
        this.drawn = "";
        byId("flame").append(element("h2", {}, title), this.flames, this.selection);
    }

    /** @param {Frame} frame */
    describe({name, ns, notes}) {
        return [name, `${duration(ns)}, ${percent(ns / (this.frames[0].ns || 1))} of ${this.frames[0].name}`, ...notes];
    }

    /** @param {Frame} frame */
    showSelection(frame) {
        const way = link("Show it in the timeline", () => showInTimeline(frame.region, -1));
        this.selection.replaceChildren(this.describe(frame).join(" · "), " ", isName(frame.region) ? way : "");
    }

    /** @param {Frame} frame */
    keysOf(frame) {
        const siblings = frame.parent?.children ?? [], at = siblings.indexOf(frame);
        /** @param {Frame | null | undefined} other */
        const focus = other => () => other && this.buttons.get(other)?.focus();
        return {ArrowUp: focus(frame.parent), ArrowDown: focus(frame.children[0]),
                ArrowLeft: focus(siblings[at - 1]), ArrowRight: focus(siblings[at + 1]),
                Escape: () => change({[this.key]: this.frames[view[this.key]]?.parent?.index ?? 0}),
                t: () => isName(frame.region) && showInTimeline(frame.region, -1)};
    }

    /** @type {(frame: Frame, level: number, left: number, width: number) => void} */
    addButton(frame, level, left, width) {
        const label = `${frame.name}  ${percent(frame.ns / (this.frames[0].ns || 1))}`;
        const room = Math.floor(width / LETTER_WIDTH);
        const button = element("button", {
            tabIndex: -1, ariaLabel: this.describe(frame).join(", "),
            onclick: () => change({[this.key]: frame.index}),
            onkeydown: event => obeyKey(event, this.keysOf(frame)),
            onpointermove: event => showTooltip(this.describe(frame), event.clientX, event.clientY),
            onpointerleave: hideTooltip,
            onfocus: () => this.showSelection(frame)
        }, label.length <= room ? label : shortened(frame.name, room));
        Object.assign(button.style, {left: `${left}px`, width: `${width}px`, top: `${level * HEIGHT}px`,
                                     background: `var(--${frame.parent ? KINDS[frame.kind].colour : "idle"})`});
        this.buttons.set(frame, button);
    }

    /**
     * Returns the number of levels down to the last one that it has drawn.
     * @type {(frame: Frame, level: number, left: number, width: number) => number}
     */
    addFrames(frame, level, left, width) {
        let levels = level + 1;
        this.addButton(frame, level, left, width);
        for (const child of frame.children) {
            const own = width * child.ns / frame.ns;
            if (!(own >= WIDTH_MIN) || level === LEVELS_MAX)
                break;
            levels = Math.max(levels, this.addFrames(child, level + 1, left, own));
            left += own;
        }
        return levels;
    }

    draw() {
        const top = this.frames[view[this.key]] ?? this.frames[0], width = this.flames.clientWidth;
        const hadFocus = this.flames.contains(document.activeElement), above = [];
        if (this.drawn === `${top.index} ${width}`)
            return;
        this.drawn = `${top.index} ${width}`;
        for (let frame = top.parent; frame && above.length < ANCESTORS_MAX; frame = frame.parent)
            above.unshift(frame);
        this.buttons.clear();
        above.forEach((frame, level) => this.addButton(frame, level, 0, width));
        this.flames.style.height = `${HEIGHT * this.addFrames(top, above.length, 0, width)}px`;
        this.flames.replaceChildren(...this.buttons.values());
        this.showSelection(top);
        const button = /** @type {HTMLElement} */ (this.buttons.get(top));
        button.tabIndex = 0;
        if (hadFocus)
            button.focus();
    }
}

const tree = tableOf("tree"), code = tableOf("code");

export const hasFlames = Boolean(tree || code);

/** @type {(Graph | undefined)[] | undefined} */
let graphs;

export function drawFlames() {
    graphs ??= [tree && new Graph("regions", "Regions by call path, summed over threads", framesOfTree(tree)),
                code && new Graph("code", "Sampled CPU time by region, function and line", framesOfCode(code))];
    graphs.forEach(graph => graph?.draw());
}
