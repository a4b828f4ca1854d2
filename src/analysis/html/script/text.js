// Figures and names for people, in the units of the text report.

/** As many as make three digits, after rounding. @param {number} magnitude */
function decimalsOf(magnitude) {
    if (magnitude >= 99.95)
        return 0;
    return magnitude >= 9.995 ? 1 : 2;
}

/** @type {(value: number, step: number, units: string[]) => string} */
function scaled(value, step, units) {
    let unit = 0;
    for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++)
        value /= step;
    const isWhole = unit === 0 && Number.isInteger(value);
    return `${value.toFixed(isWhole ? 0 : decimalsOf(Math.abs(value)))} ${units[unit]}`;
}

const TIME_UNITS = ["ns", "us", "ms", "s"];

/** @param {number} ns */
export const duration = ns => scaled(ns, 1000, TIME_UNITS);

/** @param {number} bytes */
export const size = bytes => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {number} fraction from 0 to 1 */
export const percent = fraction =>
    `${fraction > 0 && fraction < 0.001 ? (100 * fraction).toPrecision(1) : (100 * fraction).toFixed(1)}%`;

const grouped = new Intl.NumberFormat("en-US");

/** @type {(value: number, digits?: number) => string} */
export function number(value, digits = 6) {
    const magnitude = Math.abs(value);
    if (value === 0 || (magnitude >= 10 ** (digits - 1) && magnitude < 1e18))
        return grouped.format(Math.round(value));
    if (Number.isInteger(value) && magnitude < 1e18)
        return grouped.format(value);
    const rounded = Number(value.toPrecision(digits));
    return magnitude < 1e-3 || magnitude >= 1e18 ? rounded.toExponential() : String(rounded);
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {Map<string, [number, string]>} */
const SCALES = new Map([["uJ", [1e-6, "J"]], ["uW", [1e-6, "W"]], ["mC", [1e-3, "C"]],
                        ["mV", [1e-3, "V"]], ["mA", [1e-3, "A"]]]);

/** @type {(value: number, unit: string, digits: number) => string} */
export function amount(value, unit, digits) {
    const [factor, shown] = SCALES.get(unit) ?? [1, unit];
    if (Number.isFinite(value) && (unit === "bytes" || unit === "ns"))
        return unit === "ns" ? duration(value) : size(value);
    return `${number(value * factor, digits)} ${shown}`.trimEnd();
}

/**
 * A time since the start, with as many digits as tell it from one that is `step` ns away.
 * @type {(ns: number, step: number, latest?: number) => string}
 */
export function moment(ns, step, latest = ns) {
    const unit = Math.min(Math.floor(Math.log10(Math.max(latest, 1)) / 3), 3);
    const decimals = 3 * unit - Math.floor(Math.log10(Math.max(step, 1)));
    return `${(ns / 1000 ** unit).toFixed(Math.max(decimals, 0))} ${TIME_UNITS[unit]}`;
}

/**
 * Leaves out arguments, then OpenMP's construct, which its colour tells, and then the middle, since
 * a name's end has its file and line.
 * @type {(name: string, length: number) => string}
 */
export function shortened(name, length) {
    const brief = [/\(.+\)/, /^omp:\S+ /].reduce((text, part) =>
        text.length > length ? text.replace(part, "") : text, name);
    if (brief.length <= length)
        return brief;
    if (length < 4)
        return "";
    const end = length < 20 ? 0 : Math.floor(length / 2);
    return `${brief.slice(0, length - end - 1)}…${brief.slice(brief.length - end)}`;
}
