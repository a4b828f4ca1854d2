// Draws the flame graphs. The outermost frames are at the top.
import {byId, element, handleKey} from "dom";
import {isName, viewOfName} from "find";
import {graphsOfReport} from "frames";
import {backgroundOf, kindEntry} from "legend";
import {LETTER_WIDTH} from "paint";
import {duration, percent, shortened} from "text";
import {hideTooltip, showTooltip} from "tooltip";
import {change, link, view} from "view";

/** @import {Frame} from "frames" */

const HEIGHT = 20, WIDTH_MIN = 2, LEVELS_MAX = 100, ANCESTORS_MAX = 10;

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
        const kinds = [...new Set(frames.slice(1).map(frame => frame.kind))].sort();
        byId("flame").append(element("h2", {}, title), element("ul", {className: "legend"}, ...kinds.map(kindEntry)),
                             this.flames, this.selection);
    }

    /** @param {Frame} frame */
    describe({name, ns, notes}) {
        return [name, `${duration(ns)}, ${percent(ns / (this.frames[0].ns || 1))} of ${this.frames[0].name}`, ...notes];
    }

    /** @param {Frame} frame */
    showSelection(frame) {
        const toTimeline = link("Show it in the timeline", () => viewOfName(frame.region, -1));
        this.selection.replaceChildren(this.describe(frame).join(" · "), " ", isName(frame.region) ? toTimeline : "");
    }

    /** @param {Frame} frame */
    keysOf(frame) {
        const siblings = frame.parent?.children ?? [], at = siblings.indexOf(frame);
        /** @param {Frame | null | undefined} other */
        const focus = other => () => {
            if (other)
                this.buttons.get(other)?.focus();
        };
        const showInTimeline = () => {
            if (isName(frame.region))
                change(viewOfName(frame.region, -1));
        };
        return {ArrowUp: focus(frame.parent), ArrowDown: focus(frame.children[0]),
                ArrowLeft: focus(siblings[at - 1]), ArrowRight: focus(siblings[at + 1]),
                Escape: () => change({[this.key]: this.top().parent?.index ?? 0}),
                t: showInTimeline};
    }

    /** @type {(frame: Frame, level: number, left: number, width: number) => void} */
    addButton(frame, level, left, width) {
        const label = `${frame.name}  ${percent(frame.ns / (this.frames[0].ns || 1))}`;
        const room = Math.floor(width / LETTER_WIDTH);
        const button = element("button", {
            tabIndex: -1, ariaLabel: this.describe(frame).join(", "),
            onclick: () => change({[this.key]: frame.index}),
            onkeydown: event => handleKey(event, this.keysOf(frame)),
            onpointermove: event => showTooltip(this.describe(frame), event.clientX, event.clientY),
            onpointerleave: hideTooltip,
            onfocus: () => this.showSelection(frame)
        }, label.length <= room ? label : shortened(frame.name, room));
        Object.assign(button.style, {left: `${left}px`, width: `${width}px`, top: `${level * HEIGHT}px`,
                                     background: frame.parent ? backgroundOf(frame.kind) : "var(--line)"});
        this.buttons.set(frame, button);
    }

    /**
     * Returns the number of levels down to the last one that it has drawn.
     * @type {(frame: Frame, level: number, left: number, width: number) => number}
     */
    addFrames(frame, level, left, width) {
        const isTop = frame === this.top(), right = left + width;
        let levels = level + 1;
        this.addButton(frame, level, left, width);
        for (const child of frame.isGroup && !isTop ? [] : frame.children) {
            // Every frame can be reached from its parent.
            const own = Math.max(width * child.ns / frame.ns, isTop ? WIDTH_MIN : 0);
            if (!(own >= WIDTH_MIN) || level === LEVELS_MAX)
                break;
            levels = Math.max(levels, this.addFrames(child, level + 1, Math.min(left, right - own), own));
            left += own;
        }
        return levels;
    }

    top() {
        return this.frames[view[this.key]] ?? this.frames[0];
    }

    draw() {
        const top = this.top(), width = this.flames.clientWidth;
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

const offered = graphsOfReport();

export const hasFlames = offered.length > 0;

/** @type {Graph[] | undefined} */
let graphs;

export function drawFlames() {
    graphs ??= offered.map(({key, title, frames}) => new Graph(key, title, frames()));
    graphs.forEach(graph => graph.draw());
}
