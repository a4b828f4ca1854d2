// One table of the report, as html_table.c writes it, and the links from its rows to the timeline.
import {element} from "dom";
import {isName, processOfRank, viewOfMessage, viewOfName} from "find";
import {duration, number, size} from "text";
import {facts} from "trace";
import {link} from "view";

/**
 * @typedef {{key: string, title: string, type: string, isLast: boolean}} Column
 * @typedef {null | number | string | [string, number]} Cell
 * @typedef {{key: string, title: string, columns: Column[], rows: Cell[][], leftOut: number}} Table
 */

const FIGURE_WIDTH = 66, NAME_WIDTH = 300; // that a column needs, roughly
const LONG_TEXT = 24; // letters
const INDENT_MAX = 40;

/** @type {(cell: Cell, column: Column) => string} */
export function cellText(cell, {type}) {
    if (Array.isArray(cell))
        return cell[0];
    if (typeof cell !== "number")
        return cell ?? "";
    switch (type) {
    case "ns":
        return duration(cell);
    case "bytes":
        return size(cell);
    case "percent":
        return `${cell.toFixed(1)}%`;
    default:
        return number(cell, 4);
    }
}

/** Its number or its text, or null if it has none. @param {Cell} cell */
export function cellValue(cell) {
    if (Array.isArray(cell))
        return cell[1];
    return cell === "" ? null : cell;
}

/**
 * Gives the value of a row's cell by its column's key.
 * @type {(table: Table, key: string) => (row: Cell[]) => string | number | null}
 */
export function reader(table, key) {
    const column = table.columns.findIndex(column => column.key === key);
    return row => column < 0 ? null : cellValue(row[column]);
}

/**
 * The indexes of those that have a title and anything in them, as in the text report.
 * @param {Table} table
 */
export function shownColumns({columns, rows}) {
    return [...columns.keys()]
        .filter(i => columns[i].title && rows.some(row => cellText(row[i], columns[i])))
        .sort((a, b) => Number(columns[a].isLast) - Number(columns[b].isLast));
}

const processOfLabel = new Map(facts.processes.map(({label}, process) => [label, process]));

/**
 * What shows a row in the timeline, if that has anything of it.
 * @type {(table: Table, row: Cell[]) => (() => Partial<import("view").View>) | undefined}
 */
function timelineViewOf(table, row) {
    const get = (/** @type {string} */ key) => reader(table, key)(row) ?? "";
    if (table.key === "traffic")
        return () => viewOfMessage(Number(get("sender")), Number(get("receiver")));
    // Ranks come first among the processes, and several jobs have the same.
    if (table.key === "ranks")
        return () => viewOfName("", table.rows.indexOf(row));
    const place = get("file") ? `${get("file")}:${get("line")}` : get("address");
    const site = [get("name"), get("function"), place].filter(Boolean).join(" ");
    const cause = String(get("name")).replace(/^before | {2}\(hottest: .*/g, "");
    const name = [site, get("name"), cause, get("region"), get("function")].map(String).find(isName) ?? "";
    const where = String(get("process") || get("where")).replace(/( thread \d+)?( \+\d+ more)?$/, "");
    const process = processOfLabel.get(where) ?? processOfRank(parseInt(String(get("max_rank"))));
    return name || process >= 0 ? () => viewOfName(name, process) : undefined;
}

/** A table whose rows are added bit by bit. */
export class TableElement {
    /**
     * @param {Table} table
     * @param {number} width that it may take
     * @param {(column: number) => HTMLElement} heading
     */
    constructor(table, width, heading) {
        const {columns, rows} = table, shown = shownColumns(table);
        const isLong = (/** @type {number} */ i) => columns[i].type === "text" &&
            rows.some(row => cellText(row[i], columns[i]).length > LONG_TEXT);
        const isNarrow = FIGURE_WIDTH * (shown.length - 1) + NAME_WIDTH > width;

        this.table = table;
        this.long = shown.filter(isLong);
        this.linked = shown.find(i => columns[i].key === "name") ??
            shown.find(i => columns[i].isLast) ?? shown[0];
        /** Where there is no room beside the figures, the name has a line of its own above them. */
        this.above = isNarrow ? shown.filter(i => columns[i].isLast) : [];
        this.beside = shown.filter(i => !this.above.includes(i));
        this.element = element("table", {className: isNarrow ? "narrow" : ""},
                               element("thead", {}, ...this.lines(heading)));
    }

    /** @param {(column: number) => HTMLElement} cellOf */
    lines(cellOf) {
        /** @param {number} column */
        const styled = column => {
            const cell = cellOf(column);
            cell.classList.toggle("text", this.table.columns[column].type === "text");
            cell.classList.toggle("long", this.long.includes(column));
            return cell;
        };
        const above = this.above.map(column =>
            element("tr", {}, Object.assign(styled(column), {colSpan: this.beside.length})));
        return [...above, element("tr", {}, ...this.beside.map(styled))];
    }

    /** @type {(rows: Cell[][], isTree: boolean) => void} */
    add(rows, isTree) {
        const {table} = this, depthOf = reader(table, "depth");
        for (const row of rows) {
            const follow = timelineViewOf(table, row);
            this.element.append(element("tbody", {}, ...this.lines(column => {
                const text = cellText(row[column], table.columns[column]), isLinked = column === this.linked;
                const cell = element("td", {}, isLinked && follow ? link(text, follow) : text);
                if (isLinked && isTree && depthOf(row))
                    cell.style.paddingLeft = `${0.5 + Math.min(Number(depthOf(row)), INDENT_MAX) * 0.8}em`;
                return cell;
            })));
        }
    }
}
