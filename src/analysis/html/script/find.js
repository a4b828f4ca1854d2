// Finds calls, spans, marks and values by name, and brings them into view.
import {firstAtLeast} from "calls";
import {revealing, rowsById} from "rows";
import {facts, fullName, marks, operations, RECEIVE, threadsOf} from "trace";
import {change, runEnd, view} from "view";

/** @import {Row} from "rows" */
/** @import {View} from "view" */
/** @typedef {{row: Row, begin: number, end: number}} Place */

const fullNames = facts.names.map(fullName);
const wholeNames = new Set([...fullNames, ...facts.names.map(name => name.text)]);

/** @param {string} text */
export const isName = text => wholeNames.has(text);

/**
 * By name, whether it is this one or, if none is, whether it contains the text.
 * @param {string} text
 */
function matchesOf(text) {
    const lower = text.trim().toLowerCase();
    return Uint8Array.from(facts.names, (name, i) =>
        Number(isName(text) ? name.text === text || fullNames[i] === text
                            : lower !== "" && fullNames[i].toLowerCase().includes(lower)));
}

let latest = {text: "", matches: matchesOf("")};

export function foundNames() {
    if (latest.text !== view.find)
        latest = {text: view.find, matches: matchesOf(view.find)};
    return latest.matches;
}

/** @param {number} thread */
const rowOfThread = thread =>
    rowsById.get(`t${thread}`) ?? rowsById.get(`p${facts.threads[thread].process}`);

/**
 * The call, span or mark with one of these names that has the highest score.
 * @param {Uint8Array} names
 * @param {(begin: number, end: number, row: Row) => number} score -Infinity rules it out
 */
function best(names, score) {
    /** @type {Place | null} */
    let place = null;
    let highest = -Infinity;
    /** @type {(row: Row, begin: number, end: number) => void} */
    const consider = (row, begin, end) => {
        const own = score(begin, end, row);
        if (own > highest)
            [place, highest] = [{row, begin, end}, own];
    };
    for (const row of rowsById.values()) {
        const {boxes, first, end} = row.lanes.length === 1 ? row.lanes[0] : {first: 0, end: 0};
        for (let box = first; boxes && box < end; box++)
            if (names[boxes.name[box]])
                consider(row, boxes.begin[box], boxes.end[box]);
    }
    for (const {thread, name, times} of marks.flat()) {
        const row = rowOfThread(thread);
        if (row && names[name])
            times.forEach(time => consider(row, time, time));
    }
    return /** @type {Place | null} */ (place);
}

/**
 * The changes that select it.
 * @type {(place: Place) => Partial<View>}
 */
const selecting = ({row, begin, end}) =>
    ({toggled: revealing(row), row: row.id, at: (begin + end) / 2});

/**
 * The window that shows it with some of its surroundings.
 * @type {(begin: number, end: number) => Partial<View>}
 */
export function framing(begin, end) {
    const margin = end - begin || (view.to - view.from) / 2;
    return {from: begin - margin, to: end + margin};
}

/** @param {number} direction 1 or -1 */
export function selectNextFound(direction) {
    const now = view.at >= 0 ? view.at : direction > 0 ? view.from - 1 : view.to + 1;
    const place = best(foundNames(), (begin, end) => {
        const distance = direction * ((begin + end) / 2 - now);
        return distance > 0 ? -distance : -Infinity;
    });
    if (place)
        change({...selecting(place), ...framing(place.begin, place.end)});
}

/**
 * Opens the timeline on the longest call with this name, or on its plot, or else on the process.
 * @param {string} name or ""
 * @param {number} process or -1 for any
 */
export function showInTimeline(name, process) {
    const names = matchesOf(name), own = rowsById.get(`p${process}`);
    /** @param {Row | null} row @returns {boolean} */
    const isOwn = row => row === own || (row !== null && isOwn(row.parent));
    const longest = best(names, (begin, end, row) => !own || isOwn(row) ? end - begin : -Infinity);
    const plot = [...rowsById.values()].find(row => row.series.length && names[row.series[0].name]);
    const row = plot ?? own;

    change({view: "timeline", find: name, from: 0, to: runEnd, row: "", at: -1});
    if (longest)
        change({...selecting(longest), ...framing(longest.begin, longest.end)});
    else if (row)
        change({toggled: revealing(row), row: row.id});
}

/**
 * Opens the timeline on the message between two processes for which the receiver waited longest.
 * @type {(sender: number, receiver: number) => void}
 */
export function showMessage(sender, receiver) {
    const {thread, kind, partner, lost, sent, end} = operations, threads = threadsOf[receiver] ?? [];
    let chosen = -1;
    for (let i = firstAtLeast(thread, threads[0]); threads.includes(thread[i]); i++)
        if (kind[i] === RECEIVE && facts.threads[partner[i]]?.process === sender &&
            (chosen < 0 || lost[i] > lost[chosen]))
            chosen = i;
    const row = chosen < 0 ? undefined : rowOfThread(thread[chosen]);
    if (!row)
        return showInTimeline("", receiver);
    const from = rowOfThread(partner[chosen]) ?? row;
    change({view: "timeline", find: "", messages: 1, toggled: revealing(from)});
    change({...selecting({row, begin: end[chosen] - 1, end: end[chosen]}),
            ...framing(sent[chosen] - lost[chosen], end[chosen])});
}
