// All that the page knows of its trace. Times are ns since its start.
import {readBoxes, spanLevels} from "calls";
import {jsonOf, numbersOf, summed} from "unpack";

/** @import {Numbers} from "unpack" */
/** @import {Table} from "table" */

/**
 * What facts.c writes.
 * @typedef {object} Name
 * @property {string} text
 * @property {number} kind
 * @property {string} [unit] of a counter
 * @property {string | null} [function] of an MPI call's site
 * @property {string | null} [place]
 *
 * @typedef {object} Thread
 * @property {string} label
 * @property {number} process
 * @property {number} number as in the table of causes
 * @property {number} begin
 * @property {number} end
 * @property {boolean} isCutShort
 * @property {boolean} idlesOutside
 *
 * @typedef {object} Process
 * @property {string} label
 * @property {string} host
 * @property {number} rank
 * @property {number} job
 * @property {boolean} isSampler
 * @property {boolean} isThinned
 * @property {boolean} wasPaused
 * @property {number} doubtfulKinds
 * @property {[number, number][]} pauses
 *
 * @typedef {object} Facts
 * @property {number} end
 * @property {boolean} isSummary
 * @property {boolean} isPathEstimate
 * @property {string | null} gaps
 * @property {string[]} notices
 * @property {Name[]} names
 * @property {Process[]} processes
 * @property {Thread[]} threads
 */

/** As enum series_type, and as enum operation_kind. */
export const MARKS = 0, RATES = 2;
export const SEND = 0, RECEIVE = 1, COLLECTIVE = 3;

/**
 * What intervals.c writes first. They are in the order of their threads, and then of their ends.
 * @param {Numbers} numbers
 */
function readIntervals(numbers) {
    const recorded = numbers.next(), count = numbers.next();
    const thread = numbers.list(count), end = summed(numbers.signedList(count));
    return {recorded, count, thread, end, begin: numbers.list(count).map((ns, i) => end[i] - ns)};
}

/** @typedef {ReturnType<readIntervals>} Intervals */

/** @param {Numbers} numbers */
function readOperations(numbers) {
    const intervals = readIntervals(numbers), {count, end} = intervals;
    return {...intervals,
            kind: numbers.list(count),
            partner: numbers.list(count).map(thread => thread - 1),
            peer: numbers.signedList(count),
            tag: numbers.signedList(count),
            bytes: numbers.list(count),
            lost: numbers.list(count),
            sent: numbers.signedList(count).map((ns, i) => end[i] - ns)};
}

/** @type {(numbers: Numbers, facts: Facts) => Intervals & {levels: import("calls").Level[][]}} */
function readSpans(numbers, facts) {
    const intervals = readIntervals(numbers), {count, thread} = intervals;
    const all = {...intervals, name: numbers.list(count), isUnfinished: numbers.list(count)};
    const byProcess = facts.processes.map(() => /** @type {number[]} */ ([]));
    thread.forEach((own, span) => byProcess[facts.threads[own].process].push(span));
    return {...intervals, levels: byProcess.map(chosen => spanLevels(all, chosen))};
}

/** @param {Numbers} numbers */
function readOneSeries(numbers) {
    const [thread, name, type, recorded, notFinite, count] = numbers.list(6);
    return {thread, name, type, recorded, notFinite,
            times: summed(numbers.list(count)), values: numbers.doubles(count)};
}

/** @typedef {ReturnType<readOneSeries>} Series */

/** @param {Numbers} numbers */
function readSeries(numbers) {
    const resolution = numbers.next();
    return {resolution, list: Array.from({length: numbers.next()}, () => readOneSeries(numbers))};
}

const [callNumbers, pathNumbers, operationNumbers, spanNumbers, seriesNumbers] =
    ["calls", "path", "operations", "spans", "series"].map(numbersOf);

/** @type {[Facts, {answers: Table[], tables: Table[]}]} */
export const [facts, report] = await Promise.all([jsonOf("facts"), jsonOf("tables")]);

export const calls = readBoxes(await callNumbers);
export const criticalPath = readBoxes(await pathNumbers);
export const operations = readOperations(await operationNumbers);
export const spans = readSpans(await spanNumbers, facts);
export const series = readSeries(await seriesNumbers);

/** Each thread's series of marks. */
export const marks = facts.threads.map(() => /** @type {Series[]} */ ([]));
for (const one of series.list)
    if (one.type === MARKS)
        marks[one.thread].push(one);

/** Each process's threads. */
export const threadsOf = facts.processes.map(() => /** @type {number[]} */ ([]));
facts.threads.forEach(({process}, thread) => threadsOf[process].push(thread));

/** @param {number} thread */
export const processOf = thread => facts.processes[facts.threads[thread].process];

/** @param {Name} name */
export const siteOf = name => [name.function, name.place].filter(Boolean).join(" ");

/** @param {Name} name */
export const fullName = name => `${name.text} ${siteOf(name)}`.trimEnd();

/** @param {number} thread */
export function threadLabel(thread) {
    const {process, number, label} = facts.threads[thread], owner = facts.processes[process];
    return threadsOf[process].length === 1 || owner.isSampler ? owner.label
        : `${owner.label}, thread ${number} (${label.replace(/^thread /, "")})`;
}

/** @param {string} key */
export const tableOf = key => report.tables.find(table => table.key === key && table.rows.length);
