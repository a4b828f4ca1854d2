// The timeline's three canvases, and where a time or a row lies on them. Each is only as large as
// what is visible, and stays in place while its pane scrolls.
import {byId, freshPen} from "dom";
import {listedRows, plotRows} from "rows";
import {view} from "view";

/** @import {Row} from "rows" */

/** The width of the rows' labels. */
export const GUTTER = 168;
export const AXIS_HEIGHT = 22;

export class Pane {
    /** @param {string} id @param {() => Row[]} rows */
    constructor(id, rows) {
        this.scroller = byId(id);
        this.extent = /** @type {HTMLElement} */ (this.scroller.firstElementChild);
        this.canvas = /** @type {HTMLCanvasElement} */ (this.extent.firstElementChild);
        this.rows = rows;
    }

    fitRows() {
        const last = this.rows().at(-1);
        this.scroller.hidden = !last;
        this.extent.style.height = `${last ? last.top + last.height : 0}px`;
    }

    freshPen() {
        return freshPen(this.canvas, GUTTER + timeWidth(), this.scroller.clientHeight);
    }

    /** @param {Row} row */
    topOf(row) {
        return row.top - Math.round(this.scroller.scrollTop);
    }

    visibleRows() {
        const {clientHeight, scrollTop} = this.scroller;
        return this.rows().filter(row => row.top + row.height > scrollTop && row.top < scrollTop + clientHeight);
    }

    /** @param {number} y on the canvas */
    rowAt(y) {
        return this.visibleRows().find(row => y < this.topOf(row) + row.height);
    }

    /** @param {Row} row */
    scrollTo(row) {
        const {scroller} = this, top = this.topOf(row);
        if (top < -row.height || top > scroller.clientHeight)
            scroller.scrollTop = row.top - scroller.clientHeight / 2;
        else if (top < 0 || top + row.height > scroller.clientHeight)
            scroller.scrollTop = top < 0 ? row.top : row.top + row.height - scroller.clientHeight;
    }
}

export const axisPane = new Pane("axis", () => []);
export const rowPane = new Pane("rows", listedRows);
export const plotPane = new Pane("plots", () => plotRows);

/** @param {Row} row */
export const paneOf = row => row.type === "plot" ? plotPane : rowPane;

let width = 1;

/** Once for each drawing, since it makes the browser lay out the page. */
export function measurePanes() {
    axisPane.extent.style.height = `${AXIS_HEIGHT}px`;
    rowPane.fitRows();
    plotPane.fitRows();
    const shown = [rowPane, plotPane].find(pane => pane.rows().length) ?? axisPane;
    width = Math.max(shown.scroller.clientWidth - GUTTER, 1);
}

export const timeWidth = () => width;

export const nsPerPixel = () => (view.to - view.from) / width;

/** @param {number} time */
export const xOf = time => GUTTER + (time - view.from) / nsPerPixel();

/** @param {number} x */
export const timeAt = x => view.from + (x - GUTTER) * nsPerPixel();
