// Finds calls, spans, marks and values by name, and brings them into view.
import {plotRows, revealing, rowsById} from "rows";
import {facts, fullName, marks, operations, processOf, RECEIVE} from "trace";
import {change, runEnd, view} from "view";

/** @import {Row} from "rows" */
/** @import {View} from "view" */
/** @typedef {{row: Row, begin: number, end: number}} Place */

const fullNames = facts.names.map(fullName);
const wholeNames = new Set([...fullNames, ...facts.names.map(name => name.text)]);

/** @param {string} text */
export const isName = text => wholeNames.has(text);

/**
 * By name, whether it contains the text, or is the one that stands in quotes.
 * @param {string} text
 */
function matchesOf(text) {
    const lower = text.trim().toLowerCase(), [, whole] = text.match(/^"(.+)"$/) ?? [];
    return Uint8Array.from(facts.names, (name, i) =>
        Number(whole ? name.text === whole || fullNames[i] === whole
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
        if (own > highest) {
            place = {row, begin, end};
            highest = own;
        }
    };
    for (const row of rowsById.values()) {
        if (row.levels.length !== 1)
            continue;
        const [{boxes, first, end}] = row.levels;
        for (let box = first; box < end; box++)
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
    ({toggled: revealing([row]), row: row.id, at: (begin + end) / 2});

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
    const edge = direction > 0 ? view.from - 1 : view.to + 1;
    const now = view.at >= 0 ? view.at : edge;
    const place = best(foundNames(), (begin, end) => {
        const distance = direction * ((begin + end) / 2 - now);
        return distance > 0 ? -distance : -Infinity;
    });
    if (place)
        change({...selecting(place), ...framing(place.begin, place.end)});
}

/**
 * The timeline at the longest call with this name, or at its plot, or else at the process.
 * @param {string} name or ""
 * @param {number} process or -1 for any
 * @returns {Partial<View>}
 */
export function viewOfName(name, process) {
    const find = name && `"${name}"`, names = matchesOf(find), own = rowsById.get(`p${process}`);
    /** @param {Row | null} row @returns {boolean} */
    const isOwn = row => row === own || (row !== null && isOwn(row.parent));
    const longest = best(names, (begin, end, row) => !own || isOwn(row) ? end - begin : -Infinity);
    const row = plotRows.find(row => names[row.series[0].name]) ?? own;
    const whole = {view: "timeline", find, from: 0, to: runEnd, row: "", at: -1};

    if (longest)
        return {...whole, ...selecting(longest), ...framing(longest.begin, longest.end)};
    return row ? {...whole, toggled: revealing([row]), row: row.id} : whole;
}

/** @param {number} rank of the first job that has it */
export const processOfRank = rank => facts.processes.findIndex(process => process.rank === rank && rank >= 0);

/**
 * The timeline at the message between two ranks for which the receiver waited longest.
 * @type {(sender: number, receiver: number) => Partial<View>}
 */
export function viewOfMessage(sender, receiver) {
    const {count, thread, kind, peer, partner, lost, sent, end} = operations;
    let chosen = -1;
    for (let i = 0; i < count; i++)
        if (peer[i] === sender && kind[i] === RECEIVE && partner[i] >= 0 && processOf(thread[i]).rank === receiver &&
            (chosen < 0 || lost[i] > lost[chosen]))
            chosen = i;
    const [from, to] = chosen < 0 ? [] : [partner[chosen], thread[chosen]].map(rowOfThread);
    if (!from || !to)
        return viewOfName("", processOfRank(receiver));
    return {view: "timeline", find: "", messages: 1, toggled: revealing([from, to]), row: to.id,
            at: end[chosen] - 0.5, ...framing(sent[chosen] - lost[chosen], end[chosen])};
}
