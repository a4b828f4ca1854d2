// The view of all tables, which filters and sorts the chosen one.
import {byId, element, inputById} from "dom";
import {cellText, cellValue, shownColumns, TableElement} from "table";
import {counted, number} from "text";
import {report, tableOf} from "trace";
import {change, view} from "view";

/** @import {Cell, Table} from "table" */

const BATCH = 300; // rows that are added whenever the end of the table comes into view

const tables = report.tables.filter(table => table.rows.length);
const collator = new Intl.Collator("en", {numeric: true});

/** @type {WeakMap<Table, string[]>} */
const rowTexts = new WeakMap();

/** Those that have each word of the filter. @param {Table} table */
function filtered(table) {
    const words = view.filter.toLowerCase().split(/\s+/).filter(Boolean), shown = shownColumns(table);
    if (!words.length)
        return [...table.rows];
    const texts = rowTexts.get(table) ?? table.rows.map(row =>
        shown.map(i => cellText(row[i], table.columns[i])).join(" ").toLowerCase());
    rowTexts.set(table, texts);
    return table.rows.filter((_, row) => words.every(word => texts[row].includes(word)));
}

/**
 * What is absent comes last, whichever way.
 * @type {(column: number, direction: number) => (a: Cell[], b: Cell[]) => number}
 */
const byColumn = (column, direction) => (a, b) => {
    const left = cellValue(a[column]), right = cellValue(b[column]);
    if (left === null || right === null)
        return Number(left === null) - Number(right === null);
    return direction * (typeof left === "number" && typeof right === "number"
        ? left - right : collator.compare(String(left), String(right)));
};

/** The view's `sort` is a column's index, after a minus for the largest first. */
function sortOf(/** @type {Table} */ table) {
    const [, sign, column] = view.sort.match(/^(-?)(\d+)$/) ?? [];
    return Number(column) < table.columns.length ? {column: Number(column), direction: sign ? -1 : 1} : null;
}

/** @type {(table: Table, column: number) => HTMLElement} */
function heading(table, column) {
    const {title, type} = table.columns[column], sort = sortOf(table);
    // Clicks go through these in turn: text starts with A, and figures with the largest.
    const orders = type === "text" ? [`${column}`, `-${column}`, ""] : [`-${column}`, `${column}`, ""];
    const next = orders[orders.indexOf(view.sort) + 1] ?? orders[0];
    const button = element("button", {id: `sort-${column}`, onclick: () => change({sort: next})}, title);
    const cell = element("th", {}, button);
    if (sort?.column === column)
        cell.ariaSort = sort.direction > 0 ? "ascending" : "descending";
    return cell;
}

const more = byId("more-rows");
const endWatcher = new IntersectionObserver(changes => {
    if (changes.at(-1)?.isIntersecting)
        more.click();
}, {rootMargin: "400px"});
let drawn = "";

export function drawTables() {
    const table = tableOf(view.table) ?? tableOf("regions") ?? tables[0], width = byId("table").clientWidth;
    const wanted = JSON.stringify([table.key, view.sort, view.filter, Math.round(width / 50)]);
    if (wanted === drawn)
        return;
    drawn = wanted;
    const rows = filtered(table), sort = sortOf(table), focused = document.activeElement?.id ?? "";
    const shown = new TableElement(table, width, column => heading(table, column));
    let added = 0;

    function addRows() {
        shown.add(rows.slice(added, added + BATCH), !sort && !view.filter);
        added += BATCH;
        more.hidden = added >= rows.length;
        more.textContent = `${number(rows.length - added)} more`;
        // It tells only of changes, and the end may still be in view.
        endWatcher.disconnect();
        endWatcher.observe(more);
    }
    if (sort)
        rows.sort(byColumn(sort.column, sort.direction));
    more.onclick = addRows;
    addRows();
    inputById("table-key").value = table.key;
    inputById("filter").value = view.filter;
    byId("row-count").textContent =
        (view.filter ? `${number(rows.length)} of ` : "") + counted(table.rows.length, "row");
    byId("table").replaceChildren(element("h2", {}, table.title),
                                  element("div", {className: "table"}, shown.element));
    document.getElementById(focused)?.focus();
}

byId("table-key").append(...tables.map(({key, title}) =>
    element("option", {value: key}, `${title.replace(/[,:(].*/, "").trim()} (${key})`)));
byId("table-key").onchange = () => change({table: inputById("table-key").value, sort: "", filter: ""});
byId("filter").oninput = () => change({filter: inputById("filter").value});
