// Columns and pictures, as contents.c packs them, and their colours.

const BLANK = "#8884"; // of a cell with no value, in either theme
const MAX_LEGEND_ENTRIES = 24;

function unpackBytes(report, [start, length]) {
    const letters = atob(report.arrays.substr(start, length));
    const bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++)
        bytes[i] = letters.charCodeAt(i);
    return bytes;
}

function cssColor(color) {
    return `#${color.toString(16).padStart(6, "0")}`;
}

// A value for each unit or each row. NaN is none, and that of a category indexes `names`.
class Column {
    constructor(report, packed) {
        Object.assign(this, packed);
        this.isCategory = this.kind === "category";
        this.period = {day: 24, week: 7, year: 12}[this.kind];
        this.values = new Float64Array(this.count);
        this.least = Infinity;
        this.most = -Infinity;
        const bytes = unpackBytes(report, packed.array);
        const word = new DataView(new ArrayBuffer(4));
        for (let i = 0; i < this.count; i++) {
            for (let byte = 0; byte < this.bytes; byte++)
                word.setUint8(byte, bytes[i * this.bytes + byte]);
            const value = this.values[i] = this.offset + word.getFloat32(0);
            this.least = value < this.least ? value : this.least;
            this.most = value > this.most ? value : this.most;
        }
        this.chooseColors(report.palettes);
    }

    chooseColors(palettes) {
        this.range = this.period ? [0, this.period] : [this.least, this.most];
        let palette = this.isCategory ? "categorical" : this.period ? "cyclic" : this.palette;
        // Noise that dips just below zero does not make a column signed.
        const zero = this.place(0);
        if (!palette && !this.bend && zero > 0.25 && zero < 0.75) {
            palette = "diverging";
            this.range = [-1, 1].map(sign => sign * Math.max(this.most, -this.least));
        }
        this.colors = palettes[palette ?? "sequential"];
    }

    // A column with a transform keeps that scale.
    bent(value) {
        return this.bend ? Math.asinh(value / this.bend) : value;
    }

    // From 0 to 1 over the range.
    place(value) {
        const from = this.bent(this.range[0]), to = this.bent(this.range[1]);
        return to > from ? (this.bent(value) - from) / (to - from) : 0.5;
    }

    valueAt(place) {
        const [from, to] = this.range.map(end => this.bent(end));
        const bent = from + place * (to - from);
        return this.bend ? this.bend * Math.sinh(bent) : bent;
    }

    color(value) {
        if (!Number.isFinite(value))
            return BLANK;
        const last = this.colors.length - 1;
        return this.colors[this.isCategory ? (this.codes?.[value] ?? value) % (last + 1)
                                           : Math.round(this.place(value) * last)];
    }

    format(value) {
        if (!Number.isFinite(value))
            return this.blank ?? NO_VALUE;
        if (this.isCategory)
            return this.names[value];
        if (this.kind === "time")
            return formatMoment(value, this.has_times);
        if (this.period)
            return formatCycle(this.kind, value, this.has_times);
        if (this.kind === "count")
            return formatCount(value);
        if (this.bytes === 4)
            return formatExactly(value);
        // Far from zero, such as among years, four digits would not tell the values apart.
        const remoteness = Math.log10(Math.abs(value) / (this.most - this.least || Infinity));
        return formatNumber(value, Math.min(Math.max(Math.ceil(remoteness) + 2, 4), 7));
    }

    text(index) {
        return this.format(this.values[index]);
    }

    legend(mostEntries = MAX_LEGEND_ENTRIES) {
        const entry = value => html("span.entry", null, swatch(this.color(value)), this.format(value));
        const blank = this.blank && this.values.some(Number.isNaN) && entry(NaN);
        if (this.isCategory) {
            const used = [...new Set(this.values)].filter(Number.isFinite).sort((a, b) => a - b);
            return html("div.legend", null, used.slice(0, mostEntries).map(entry),
                used.length > mostEntries && html("span.faint", null, `${used.length - mostEntries} more`), blank);
        }
        const ends = this.period ? [0, 0.5, 1] : [0, 1];
        return html("div.legend", null, html("div.ramp", null,
            html("div", {style: {background: `linear-gradient(to right, ${this.colors})`}}),
            ends.map(place => html("span", null, this.format(this.valueAt(place))))), blank);
    }
}

// Small pictures of one size, such as the units of a map of digits.
class Tiles {
    constructor(report, packed) {
        Object.assign(this, packed);
        this.levels = unpackBytes(report, packed.array);
    }

    // Paints one into an ImageData, with its top left corner at (left, top).
    paint(index, image, left, top) {
        let from = index * this.width * this.height * this.channels;
        for (let y = 0; y < this.height; y++) {
            let to = 4 * ((top + y) * image.width + left);
            for (let x = 0; x < this.width; x++, from += this.channels) {
                for (let channel = 0; channel < 3; channel++)
                    image.data[to++] = this.levels[from + channel % this.channels];
                image.data[to++] = 255;
            }
        }
    }

    canvas(index) {
        const canvas = html("canvas.tile", {width: this.width, height: this.height});
        const image = new ImageData(this.width, this.height);
        this.paint(index, image, 0, 0);
        canvas.getContext("2d").putImageData(image, 0, 0);
        return canvas;
    }
}
