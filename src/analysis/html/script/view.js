// What is being looked at. It is kept in the URL, so that a link shows the same.
import {clamp, element} from "dom";
import {facts} from "trace";

const SHORTEST = 20; // ns of the timeline's window
const ADDRESS_DELAY = 100; // ms, since browsers limit how often the URL may change

export const runEnd = Math.max(facts.end, SHORTEST);

const DEFAULTS = {
    view: "summary", theme: "",
    from: 0, to: runEnd,
    toggled: "", // rows that are not folded or unfolded as at first
    row: "", at: -1, // the selection
    find: "", messages: 1, path: 1,
    regions: 0, code: 0, // the frames that fill the flame graphs
    measure: "bytes", sender: 0, receiver: 0, ranks: 0, cell: 0, // of the traffic matrix
    table: "", sort: "", filter: ""
};

/** @typedef {typeof DEFAULTS} View */

export const view = {...DEFAULTS};

/** @type {(() => void)[]} */
const listeners = [];
let frame = 0, addressTimer = 0;

/** @param {() => void} listener */
export const onChange = listener => listeners.push(listener);

export function redrawSoon() {
    if (frame)
        return;
    frame = requestAnimationFrame(() => {
        frame = 0;
        listeners.forEach(listener => listener());
    });
}

/** @param {Partial<View>} changes */
function addressWith(changes = {}) {
    const changed = Object.entries({...view, ...changes})
        .filter(([key, value]) => value !== DEFAULTS[/** @type {keyof View} */ (key)]);
    return `#${new URLSearchParams(changed.map(([key, value]) => [key, String(value)]))}`;
}

function keepAddress() {
    clearTimeout(addressTimer);
    history.replaceState(null, "", addressWith());
}

function keepWindowInRun() {
    const length = clamp(view.to - view.from, SHORTEST, runEnd);
    view.from = Math.round(clamp((view.from + view.to - length) / 2, 0, runEnd - length));
    view.to = view.from + Math.round(length);
}

/**
 * Another view is also another entry of the browser's history.
 * @param {Partial<View>} changes
 */
export function change(changes) {
    if (changes.view && changes.view !== view.view) {
        keepAddress();
        history.pushState(null, "", addressWith(changes));
    }
    Object.assign(view, changes);
    keepWindowInRun();
    clearTimeout(addressTimer);
    addressTimer = setTimeout(keepAddress, ADDRESS_DELAY);
    redrawSoon();
}

/**
 * Where it leads is found only when it is about to be used, since that may take a search.
 * @param {string} text
 * @param {() => Partial<View>} changes
 */
export function link(text, changes) {
    const anchor = element("a", {href: "#"}, text);
    const setAddress = () => {
        anchor.href = addressWith(changes());
    };
    anchor.addEventListener("pointerdown", setAddress);
    anchor.addEventListener("contextmenu", setAddress);
    anchor.addEventListener("click", event => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) {
            setAddress(); // the browser opens it elsewhere
            return;
        }
        event.preventDefault();
        change(changes());
    });
    return anchor;
}

function readAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    clearTimeout(addressTimer);
    for (const [key, usual] of Object.entries(DEFAULTS)) {
        const text = given.get(key), value = typeof usual === "number" ? Number(text) : text;
        const isValid = text && (typeof value === "string" || Number.isFinite(value));
        Object.assign(view, {[key]: isValid ? value : usual});
    }
    keepWindowInRun();
    redrawSoon();
}

addEventListener("hashchange", readAddress);
readAddress();
