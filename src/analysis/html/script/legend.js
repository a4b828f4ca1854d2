// What the timeline's colours and signs mean, and what it leaves out.
import {FRACTIONS} from "calls";
import {colour, element} from "dom";
import {shownKinds} from "fractions";
import {BOX_KINDS, FOUND, KINDS, OUTSIDE, SPAN, UNKNOWN} from "kinds";
import {hasPath, pathName} from "paint";
import {counted, duration, number} from "text";
import {calls, criticalPath, facts, MARKS, operations, series, spans} from "trace";
import {view} from "view";

function findUsedKinds() {
    const used = new Set(spans.count ? [SPAN] : []), {name, merged, contents} = calls.boxes;
    facts.threads.forEach(({process, isCutShort}, thread) => {
        let bits = facts.processes[process].isSampler ? 0 : 1 << OUTSIDE;
        for (const {first, end} of calls.levels[thread] ?? []) {
            for (let box = first; box < end; box++) {
                bits |= 1 << facts.names[name[box]].kind;
                for (let kind = 0; merged[box] >= 0 && kind < BOX_KINDS; kind++)
                    if (contents[merged[box] + FRACTIONS + kind] > 0)
                        bits |= 1 << kind;
            }
        }
        for (const [kind, shown] of shownKinds(thread).entries())
            if (bits >> kind & 1)
                used.add(shown);
        if ((isCutShort || facts.processes[process].pauses.length) && bits)
            used.add(UNKNOWN);
    });
    return [...used].sort();
}

const usedKinds = findUsedKinds();

/** @type {(background: string, label: string, sign?: string) => HTMLElement} */
function entry(background, label, sign = "") {
    const sample = element("i", {className: sign ? "sign" : ""}, sign);
    sample.style.background = background;
    return element("li", {}, sample, label);
}

/** In CSS. @param {number} kind */
export const backgroundOf = kind => kind === UNKNOWN
    ? "repeating-conic-gradient(var(--unknown) 0 25%, #0000 0 50%) 0 0 / 2px 2px" : `var(--${KINDS[kind].colour})`;

/** @param {number} kind */
export const kindEntry = kind => entry(backgroundOf(kind), KINDS[kind].label);

export function legendEntries() {
    const grey = colour("unknown"), entries = [...usedKinds, ...view.find ? [FOUND] : []].map(kindEntry);
    if (calls.boxes.contents.length)
        entries.push(entry(`repeating-linear-gradient(-45deg, ${grey} 0 3px, #0000 0 5px)`, "merged calls"));
    if (hasPath && view.path)
        entries.push(entry(`linear-gradient(#0000 65%, ${colour("path")} 0)`, pathName));
    if (series.list.some(one => one.type === MARKS))
        entries.push(entry("", "mark", "▼"));
    if (operations.count && view.messages)
        entries.push(entry("", "message", "↘"));
    return entries;
}

export function limitsText() {
    const notFinite = series.list.reduce((sum, one) => sum + one.notFinite, 0);
    return [
        facts.isSummary && "A summary has only totals, so the timeline has no calls.",
        facts.processes.some(({wasPaused, pauses}) => wasPaused && !pauses.length) &&
            "The trace does not say when recording was paused, so any call may include a pause.",
        hasPath && facts.isPathEstimate && "Not all waits are in the trace, so the critical path is an estimate.",
        calls.resolution && `To keep the page small, calls within ${duration(calls.resolution)} ` +
            "are merged, and Find does not see them; tare export has each one.",
        criticalPath.resolution && `The critical path is averaged over ${duration(criticalPath.resolution)}.`,
        operations.count < operations.recorded && `Of ${number(operations.recorded)} MPI operations, ` +
            `only the ${number(operations.count)} that waited longest have their partners and arrows.`,
        spans.count < spans.recorded &&
            `Of ${number(spans.recorded)} spans, only the ${number(spans.count)} longest are shown.`,
        series.resolution && `Within ${duration(series.resolution)}, plots keep only the lowest and ` +
            "the highest value, and marks are counted together.",
        notFinite && `NaN or infinite, and red at the top of a plot: ${counted(notFinite, "value")}.`
    ].filter(Boolean).join(" ");
}
