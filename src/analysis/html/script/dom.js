// Small helpers for the document. Users' text only ever becomes a text node.

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = id => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
}

/** @param {string} name of a colour in page.css */
export const colour = name =>
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/**
 * Clears a canvas, and gives it this size in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshPen(canvas, width, height) {
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    return pen;
}

/**
 * Runs the action that has the key's name, such as "n" or "ShiftArrowLeft".
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function handleKey(event, actions) {
    const name = (event.shiftKey && event.key.length > 1 ? "Shift" : "") + event.key;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented ||
        !Object.hasOwn(actions, name))
        return;
    event.preventDefault();
    actions[name]();
}

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
