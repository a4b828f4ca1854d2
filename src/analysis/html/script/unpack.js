// Reads the parts of the data that html.c has compressed into the page.
import {byId} from "dom";

/** @param {string} part */
async function bytesOf(part) {
    const text = atob(byId(`${part}-data`).textContent ?? "");
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        packed[i] = text.charCodeAt(i);
    return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/** What numbers.h writes. */
export class Numbers {
    /** @param {ArrayBuffer} buffer */
    constructor(buffer) {
        this.bytes = new Uint8Array(buffer);
        this.at = 0;
    }

    next() {
        let number = 0;
        for (let weight = 1; ; weight *= 128) {
            const byte = this.bytes[this.at++];
            number += (byte & 127) * weight;
            if (!(byte & 128))
                return number;
        }
    }

    /** @param {number} count */
    list(count) {
        const list = new Float64Array(count);
        for (let i = 0; i < count; i++)
            list[i] = this.next();
        return list;
    }

    /** @param {number} count */
    signedList(count) {
        return this.list(count).map(number => number % 2 ? -(number + 1) / 2 : number / 2);
    }

    /** @param {number} count */
    doubles(count) {
        const bytes = new DataView(this.bytes.buffer, this.at);
        this.at += 8 * count;
        return new Float64Array(count).map((_, i) => bytes.getFloat64(8 * i, true));
    }
}

/** @param {Float64Array} list of differences, which become their running sums */
export function summed(list) {
    for (let i = 1; i < list.length; i++)
        list[i] += list[i - 1];
    return list;
}

/** @param {string} part */
export const numbersOf = async part => new Numbers(await (await bytesOf(part)).arrayBuffer());

/** @param {string} part */
export const jsonOf = async part => (await bytesOf(part)).json();
