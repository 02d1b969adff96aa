// Where a map's units lie, with neighbours 1 apart, and how they are painted.

const HEXAGON = [[0.5, -1 / 3], [0.5, 1 / 3], [0, 2 / 3], [-0.5, 1 / 3], [-0.5, -1 / 3], [0, -2 / 3]];
const SQUARE = [[0.5, -0.5], [0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5]];
const MIN_TILE_WIDTH = 18; // on the page

class Grid {
    constructor({width, height, is_hex, wraps_across, wraps_down}) {
        Object.assign(this, {width, height, isHex: is_hex, wraps: [wraps_across, wraps_down]});
        this.count = width * height;
        this.rowStep = is_hex ? Math.sqrt(0.75) : 1;
        this.corners = (is_hex ? HEXAGON : SQUARE).map(([x, y]) => [x, y * this.rowStep]);
        this.top = is_hex ? this.rowStep * 2 / 3 : 0.5;
        this.size = [width + (is_hex && height > 1 ? 0.5 : 0), (height - 1) * this.rowStep + 2 * this.top];
        this.roll = [0, 0]; // the columns and rows by which a map that wraps has been turned
    }

    columnAndRow(unit) {
        return [unit % this.width, Math.floor(unit / this.width)];
    }

    center(unit) {
        const row = (Math.floor(unit / this.width) + this.roll[1]) % this.height;
        return [(unit + this.roll[0]) % this.width + 0.5 + (this.isHex ? row % 2 / 2 : 0),
                this.top + row * this.rowStep];
    }

    // The unit under a point, or -1. With `goesRound`, points past an edge that wraps count too.
    unitAt(x, y, goesRound) {
        const above = Math.floor((y - this.top) / this.rowStep);
        const [[column, row]] = [above, above + 1].map(row => {
            const across = x - 0.5 - (this.isHex ? (row & 1) / 2 : 0);
            const column = Math.round(across);
            return [column, row, Math.hypot(across - column, y - this.top - row * this.rowStep)];
        }).sort((first, second) => first[2] - second[2]);
        const unrolled = (index, axis, length) =>
            (index >= 0 && index < length) || (goesRound && this.wraps[axis])
                ? (index - this.roll[axis] + 2 * length) % length : NaN;
        const unit = unrolled(row, 1, this.height) * this.width + unrolled(column, 0, this.width);
        return Number.isNaN(unit) ? -1 : unit;
    }

    // Hexagons keep their neighbours only if they roll by an even number of rows.
    centerOn(unit) {
        const [column, row] = this.columnAndRow(unit);
        const across = (this.width + (this.width >> 1) - column) % this.width;
        const down = (this.height + (this.height >> 1) - row) % this.height;
        this.roll = [this.wraps[0] ? across : 0, this.wraps[1] ? down & (this.isHex ? ~1 : ~0) : 0];
    }

    // An SVG path along the sides of these units for which `parts(unit, neighbour)` holds.
    sides(units, parts) {
        const point = (x, y, [across, down]) => `${(x + across).toFixed(2)} ${(y + down).toFixed(2)}`;
        let path = "";
        for (const unit of units) {
            const [x, y] = this.center(unit);
            this.corners.forEach((from, i) => {
                const to = this.corners[(i + 1) % this.corners.length];
                if (parts(unit, this.unitAt(x + from[0] + to[0], y + from[1] + to[1], true)))
                    path += `M${point(x, y, from)}L${point(x, y, to)}`;
            });
        }
        return path;
    }

    outline(units) {
        const inside = new Set(units);
        return this.sides(units, (unit, neighbor) => neighbor === unit || !inside.has(neighbor));
    }

    // Fills a canvas that is `width` wide on the page.
    paint(canvas, width, colorOf) {
        const cell = width / this.size[0];
        const scale = cell * Math.min(devicePixelRatio, 2);
        [canvas.width, canvas.height] = this.size.map(length => Math.ceil(length * scale));
        const context = canvas.getContext("2d");
        context.scale(canvas.width / this.size[0], canvas.height / this.size[1]);
        // Large cells stand apart. Small ones overlap, so that no seams show.
        const reach = cell >= 14 ? 1 - 1 / cell : 1 + Math.min(1 / scale, 0.5);
        const areBricks = !this.isHex || scale < 4;
        for (let unit = 0; unit < this.count; unit++) {
            const [x, y] = this.center(unit);
            const color = context.fillStyle = colorOf(unit);
            const size = color === BLANK ? Math.min(reach, 1) : reach;
            if (areBricks) {
                context.fillRect(x - size / 2, y - size * this.rowStep / 2, size, size * this.rowStep);
                continue;
            }
            context.beginPath();
            for (const [across, down] of this.corners)
                context.lineTo(x + across * size, y + down * size);
            context.fill();
        }
    }

    // Where cells are too small for a picture, the middle one of each block of them takes its room.
    paintTiles(canvas, width, tiles) {
        const block = Math.ceil(MIN_TILE_WIDTH * this.size[0] / width);
        const [columns, rows] = [this.width, this.height].map(length => Math.ceil(length / block));
        const [across, down] = [this.size[0] / columns, this.size[1] / rows];
        const places = Array.from({length: columns * rows}, (_, i) =>
            block === 1 ? this.center(i) : [(i % columns + 0.5) * across, (Math.floor(i / columns) + 0.5) * down]);
        const scale = Math.max((tiles.width + 1) / (block === 1 ? 1 : across), (tiles.height + 1) / (block === 1 ? this.rowStep : down));
        [canvas.width, canvas.height] = this.size.map(length => Math.ceil(length * scale));
        const image = new ImageData(canvas.width, canvas.height);
        for (const [x, y] of places.filter(([x, y]) => this.unitAt(x, y) >= 0))
            tiles.paint(this.unitAt(x, y), image, Math.floor(x * scale - tiles.width / 2), Math.floor(y * scale - tiles.height / 2));
        canvas.getContext("2d").putImageData(image, 0, 0);
    }
}
