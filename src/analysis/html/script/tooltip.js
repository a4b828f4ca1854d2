// The text beside the pointer.
import {byId, clamp} from "dom";

const GAP = 14;
const tooltip = byId("tooltip");

/** @type {(lines: string[], x: number, y: number) => void} */
export function showTooltip(lines, x, y) {
    tooltip.hidden = !lines.length;
    tooltip.textContent = lines.join("\n");
    const {clientWidth, clientHeight} = document.documentElement;
    const {offsetWidth: width, offsetHeight: height} = tooltip;
    const top = y + GAP + height > clientHeight ? y - GAP - height : y + GAP;
    tooltip.style.left = `${clamp(x + GAP, 0, clientWidth - width - 4)}px`;
    tooltip.style.top = `${Math.max(top, 0)}px`;
}

export function hideTooltip() {
    tooltip.hidden = true;
}
