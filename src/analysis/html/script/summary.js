// The answers of the default report.
import {byId, element} from "dom";
import {TableElement} from "table";
import {counted} from "text";
import {report} from "trace";
import {link} from "view";

/**
 * @param {import("table").Table} table
 * @param {number} width
 */
function answer(table, width) {
    const shown = new TableElement(table, width, column => element("th", {}, table.columns[column].title));
    const rest = link(`and ${counted(table.leftOut, "more row")}`,
                      () => ({view: "tables", table: table.key, sort: "", filter: ""}));
    shown.add(table.rows, false);
    return element("div", {}, element("h2", {}, table.title),
                   element("div", {className: "table"}, shown.element), table.leftOut ? rest : "");
}

let drawnWidth = 0;

export function drawSummary() {
    const width = byId("summary").clientWidth;
    if (width !== drawnWidth)
        byId("summary").replaceChildren(
            ...report.answers.filter(table => table.rows.length).map(table => answer(table, width)));
    drawnWidth = width;
}
