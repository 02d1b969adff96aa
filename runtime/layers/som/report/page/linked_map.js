// A map, with the choices that all its views share: the colouring, the unit under the pointer, and
// the unit or cluster that is selected.

class LinkedMap {
    constructor(report, {part, metrics}) {
        const unpack = (packed, more) => packed && new Column(report, {...packed, ...more});
        this.report = report;
        this.part = part;
        this.metrics = metrics;
        this.grid = new Grid(part.grid);
        this.units = Array.from({length: this.grid.count}, (_, unit) => unit);
        this.countedNoun = part.is_weighted ? `weighted ${part.noun}` : part.noun;
        this.hits = unpack(part.hits, {kind: "count", palette: "heat", blank: "no rows",
            meaning: `The number of ${this.countedNoun}s that each unit wins.`});
        this.cluster = unpack(part.cluster, {kind: "category", singular: "Cluster", meaning: "Groups of similar units."});
        if (this.cluster)
            this.cluster.names = Array.from({length: this.cluster.most + 1}, (_, cluster) => String(cluster));
        this.label = unpack(part.label, {singular: "Label", blank: "none", meaning: "The commonest label among each unit's rows."});
        this.height = unpack(part.height, {meaning: "The distance from each unit to its neighbours. Bright ridges part the clusters."});
        this.error = unpack(part.error, {palette: "heat", blank: "no rows",
            meaning: `How far each unit lies from the ${part.noun}s that it wins.`});
        this.codebook = part.tiles && {name: "Codebook", tiles: new Tiles(report, part.tiles),
            meaning: "Each unit as the picture that it stands for. Where they are small, only some are drawn."};
        this.predictions = part.predictions.map(column => unpack(column, {name: capitalized(column.name)}));
        this.overviews = [this.codebook, ...this.predictions, this.height, this.hits, this.cluster, this.label, this.error].filter(Boolean);
        this.planes = part.planes.map(plane => unpack(plane, {meaning: "The value that each unit stands for."}));
        this.sideColumns = part.side_columns.map(column => unpack(column, {blank: "no rows",
            meaning: `The ${column.names ? "commonest value" : "mean"} among each unit's rows. The map was not trained on it.`}));
        this.largest = unpack(part.largest);
        this.total = this.rowsIn(this.units);

        this.coloring = this.codebook ?? this.predictions[0] ?? this.cluster ?? this.height;
        this.selection = {units: []}; // with `unit` or `cluster`, unless nothing is selected
        this.paths = {borders: this.findBorders(), selection: "", hover: ""};
        this.listeners = {coloring: [], selection: [], hover: [], roll: []};
    }

    // Calls the listener now, and after each such change.
    on(change, listener) {
        this.listeners[change].push(listener);
        listener();
    }

    tell(change) {
        this.listeners[change].forEach(listener => listener());
    }

    rowsIn(units) {
        return units.reduce((sum, unit) => sum + (this.hits.values[unit] || 0), 0);
    }

    findBorders() {
        const clusters = this.cluster?.values;
        return clusters ? this.grid.sides(this.units, (unit, other) => other >= 0 && clusters[other] > clusters[unit]) : "";
    }

    colorBy(coloring) {
        this.coloring = coloring;
        this.tell("coloring");
    }

    select(selection) {
        this.selection = selection;
        this.paths.selection = this.grid.outline(selection.units);
        this.tell("selection");
    }

    selectUnit(unit) {
        this.select({unit, units: [unit]});
    }

    selectCluster(cluster) {
        this.select({cluster, units: this.units.filter(unit => this.cluster.values[unit] === cluster)});
    }

    hover(unit) {
        const path = unit < 0 ? "" : this.grid.outline([unit]);
        if (path !== this.paths.hover) {
            this.paths.hover = path;
            this.tell("hover");
        }
    }

    centerOn(unit) {
        this.grid.centerOn(unit);
        this.paths.borders = this.findBorders();
        this.tell("roll");
        this.select(this.selection);
    }

    unitName(unit) {
        const [column, row] = this.grid.columnAndRow(unit);
        return `Unit ${unit} (row ${row}, column ${column})`;
    }
}

// One picture of the map. Returns its element, and a function that changes its colouring.
function createMapView(map, coloring, hasBorders) {
    const {grid, report} = map;
    const canvas = html("canvas");
    const paths = Object.fromEntries(["borders", "halo", "selection", "hover"].map(name => [name, svg("path", {class: name})]));
    let width = 0;

    function paint() {
        paths.borders.setAttribute("d", hasBorders && !coloring.tiles ? map.paths.borders : "");
        if (width > 0 && coloring.tiles)
            grid.paintTiles(canvas, width, coloring.tiles);
        else if (width > 0)
            grid.paint(canvas, width, unit => coloring.color(coloring.values[unit]));
    }

    function unitUnder(event) {
        const box = canvas.getBoundingClientRect();
        return grid.unitAt((event.clientX - box.left) / box.width * grid.size[0],
                           (event.clientY - box.top) / box.height * grid.size[1]);
    }

    function showValues(event) {
        const unit = event.type === "pointerleave" ? -1 : unitUnder(event);
        const columns = [...new Set([coloring, map.hits, map.cluster, map.label, ...map.predictions])].filter(column => column?.values);
        map.hover(unit);
        if (unit < 0)
            report.tooltip.hide();
        else
            report.tooltip.show(event, map.unitName(unit), [
                ...columns.map(column => [column.singular ?? column.name, column.text(unit)]),
                ...map.codebook ? [["Weights", map.codebook.tiles.canvas(unit)]] : []]);
    }

    function selectUnit(event) {
        if (unitUnder(event) >= 0)
            map.selectUnit(unitUnder(event));
    }

    const element = html("div.map-view", {onpointermove: showValues, onpointerleave: showValues, onclick: selectUnit},
        canvas, svg("svg", {viewBox: `0 0 ${grid.size.join(" ")}`, preserveAspectRatio: "none"}, Object.values(paths)));
    // A long chain of units would be too thin to see.
    element.style.setProperty("--shape", Math.min(Math.max(grid.size[0] / grid.size[1], 1 / 16), 16));

    // Only what is in sight is painted, so that the page opens at once.
    const fit = () => {
        const box = element.getBoundingClientRect();
        if (box.width !== width && box.top < innerHeight + 400) {
            width = box.width;
            paint();
        }
    };
    new IntersectionObserver(fit, {rootMargin: "300px"}).observe(element);
    new ResizeObserver(fit).observe(element);
    addEventListener("beforeprint", () => {
        width = element.clientWidth;
        paint();
    });

    map.on("roll", paint);
    map.on("hover", () => paths.hover.setAttribute("d", map.paths.hover));
    map.on("selection", () => [paths.halo, paths.selection].forEach(path => path.setAttribute("d", map.paths.selection)));
    return [element, other => {
        coloring = other;
        paint();
    }];
}
