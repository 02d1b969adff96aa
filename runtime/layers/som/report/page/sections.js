// The sections of a map.

const PLANES_AT_ONCE = 24;
const MAX_CLUSTER_BUTTONS = 40;

function drawVerdict({part: {verdict, noun}, metrics}) {
    if (verdict === "sound")
        return html("p.banner.good", null, html("b", null, "The map is sound. "),
            `It is neither twisted nor collapsed: similar ${noun}s lie close together, and they spread over it.`);
    if (verdict)
        return html("p.banner.warning", null, html("b", null, "The map is not sound. "), sentence(verdict));
    return html("p.banner", null, html("b", null, "The map has not been judged. "),
        metrics.topographic_error === undefined ? "That is done when its training ends."
            : "It is too small for that, or an earlier release trained it. The overview has its figures.");
}

function drawQuality(map) {
    const {part: {noun}, metrics} = map;
    const figures = [
        [metrics.accuracy, formatShare, "accuracy", "On the training rows. Expect less on new ones."],
        [metrics.r2, formatNumber, "R²", "On the training rows. Expect less on new ones."],
        [metrics.rmse, formatNumber, "RMSE", "The typical error of a prediction, on the same rows."],
        [metrics.variance_explained, formatShare, "variance explained", `The share of the differences between ${noun}s that the map keeps.`],
        [metrics.topographic_error, formatShare, "topographic error", `The ${noun}s whose two nearest units are not neighbours. Lower is better.`],
        [metrics.quantization_error, formatNumber, "quantization error", `The mean distance from a ${noun} to its unit, after scaling.`],
        [map.grid.count - metrics.empty_units, used => `${formatCount(used)} of ${formatCount(map.grid.count)}`, "units in use", "Empty ones often lie between clusters."],
        [metrics.purity, formatShare, "purity", "The rows that have the commonest label of their unit."]];
    return html("div.figures", null, figures.filter(([value]) => Number.isFinite(value))
        .map(([value, format, name, meaning]) => drawFigure(format(value), name, meaning)));
}

function drawColoringChoice(map) {
    const groups = [["The map", map.overviews], ["Columns", map.planes], ["Columns left out of training", map.sideColumns]];
    const all = groups.flatMap(([, colorings]) => colorings);
    const choice = html("select", {onchange: () => map.colorBy(all[choice.selectedIndex])},
        groups.map(([label, colorings]) => colorings.length > 0 &&
            html("optgroup", {label}, colorings.map(({name}) => html("option", null, name)))));
    map.on("coloring", () => choice.selectedIndex = all.indexOf(map.coloring));
    return html("label.choice", null, "Colour by", choice);
}

function moveSelection(map, event) {
    const [across, down] = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key] ?? [];
    const {width, height} = map.grid;
    const [column, row] = map.grid.columnAndRow(map.selection.units[0] ?? 0);
    if (event.key === "Escape")
        map.select({units: []});
    if (across === undefined)
        return;
    event.preventDefault();
    map.selectUnit((row + down + height) % height * width + (column + across + width) % width);
}

function drawMainView(map) {
    const [view, recolor] = createMapView(map, map.coloring, true);
    const key = html("div");
    const [across, down] = map.grid.wraps;
    fill(view, {tabindex: 0, role: "application", "aria-label": "The map. The arrow keys select a unit.",
                onkeydown: event => moveSelection(map, event)}, [...view.children]);
    map.on("coloring", () => {
        recolor(map.coloring);
        replace(key, map.coloring.legend?.(), html("p.faint", null, map.coloring.meaning,
            map.cluster && !map.coloring.tiles && " Lines part the clusters.",
            across && (down ? " Opposite edges join." : " The left and right edges join.")));
    });
    return html("div.main-view", null, drawColoringChoice(map), view, key);
}

function drawSmallView(map, coloring, explorer, hasLegend) {
    const [view] = createMapView(map, coloring, false);
    const name = html("button.link", {title: `Colour the map by ${coloring.name}`, onclick() {
        map.colorBy(coloring);
        explorer.scrollIntoView({block: hasLegend ? "start" : "nearest"});
    }}, coloring.name);
    const value = html("span.faint");
    map.on("coloring", () => name.setAttribute("aria-pressed", map.coloring === coloring));
    map.on("selection", () => replace(value, hasLegend && map.selection.unit >= 0 && coloring.text(map.selection.unit)));
    return html("figure.small-view", null, html("figcaption", null, name, value), view, hasLegend && coloring.legend(4));
}

function drawExplorer(map, clusters) {
    const explorer = html("div.explorer");
    const selection = html("div.selected", {"aria-live": "polite"});
    const rows = html("div.rows");
    map.on("selection", () => {
        replace(selection, drawSelection(map));
        replace(rows, drawRows(map));
    });
    return replace(explorer,
        drawMainView(map),
        html("div.overviews", null, map.overviews.map(coloring => drawSmallView(map, coloring, explorer, false))),
        html("aside", null,
            html("p.buttons", null,
                html("button", {onclick: () => map.select({units: []})}, "Overview"),
                clusters.length > 0 && html("span.faint", null, "Cluster"),
                clusters.slice(0, MAX_CLUSTER_BUTTONS).map(cluster => clusterButton(map, cluster, String(cluster)))),
            selection),
        rows);
}

function drawPlanes(map, explorer) {
    const planes = [...map.planes, ...map.sideColumns];
    const views = new Map();
    const list = html("div");
    const viewOf = plane => views.get(plane) ?? views.set(plane, drawSmallView(map, plane, explorer, true)).get(plane);
    const show = wanted => replace(list, paged(html("div.planes"),
        planes.filter(plane => plane.name.toLowerCase().includes(wanted.toLowerCase())), PLANES_AT_ONCE, viewOf));
    show("");
    return [planes.length > PLANES_AT_ONCE && html("p", null, html("input", {
        type: "search", placeholder: "Find a column", "aria-label": "Find a column",
        oninput: event => show(event.target.value)})), list];
}

parts.map = (report, stage) => {
    const {name, part} = stage;
    const map = new LinkedMap(report, stage);
    const {width, height, is_hex: isHex, wraps_across: wrapsAcross, wraps_down: wrapsDown} = part.grid;
    part.summary = `a ${wrapsDown ? "toroidal " : wrapsAcross ? "cylindrical " : ""}map of ${width} × ${height} ${isHex ? "hexagonal " : ""}units`;
    const titled = title => report.stages.length > 1 ? `${title} of ${name}` : title;
    const clusters = map.cluster ? [...map.cluster.names.keys()] : [];
    const explorer = drawExplorer(map, clusters);
    const chosen = part.plane_count > part.planes.length && part.planes.length > 0
        ? ` These are the ${part.planes.length} of ${formatCount(part.plane_count)} that vary most.` : "";
    return [
        report.stages.length > 1 && section(`The map ${name}`),
        drawVerdict(map),
        explorer,
        clusters.length > 0 && section(titled("Clusters"),
            part.profiles.length > 0 && "The columns that set each apart most: its mean, that of all rows, and how far they differ.",
            drawClusters(map, clusters, explorer)),
        map.planes.length + map.sideColumns.length > 0 && section(titled("Component planes"),
            `Each column across the map. Columns that look alike go together.${chosen}`, drawPlanes(map, explorer))];
};
