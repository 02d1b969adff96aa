// How a unit or a cluster differs from all rows, and the sample of its rows.

const PROFILE_LINES = 12;
const CARD_LINES = 5;
const MAX_LISTED_ROWS = 30;
const FULL_DIFFERENCE = 3; // the standard deviations at which a bar ends

// Each line has a `name`, a `value` and, where they are known, `overall` and `difference`.
function drawProfileLine({name, value, overall, difference}) {
    const length = 50 * Math.min(Math.abs(difference) / FULL_DIFFERENCE, 1);
    const bar = Number.isFinite(difference) && html(difference < 0 ? "i.less" : "i.greater",
        {style: {left: `${difference < 0 ? 50 - length : 50}%`, width: `${length}%`}});
    return html("div.profile-line", {title: bar ? `${name}: ${formatNumber(difference, 2)} standard deviations from all rows` : name},
        html("span", null, name), html(overall ? "b" : "b.wide", null, value), overall && html("span.faint", null, overall),
        html(bar ? "span.difference" : "span", null, bar));
}

function drawProfile(lines, heading) {
    const headings = ["", heading, "overall", "− · +"].map(text => html("span.faint", null, text));
    return lines.length > 0 && paged(html("div.profile", null, html("div.profile-line", null, headings)),
        lines, PROFILE_LINES, drawProfileLine);
}

// Over the units, each counted by its rows, and on the scale of the plane's colours.
function spreadOf(map, plane) {
    const meanOf = valueOf => map.units.reduce((sum, unit) => sum + (map.hits.values[unit] * valueOf(unit) || 0), 0) / map.total;
    const mean = meanOf(unit => plane.place(plane.values[unit]));
    return {mean, deviation: Math.sqrt(meanOf(unit => (plane.place(plane.values[unit]) - mean) ** 2))};
}

function profileOfUnit(map, unit) {
    const lines = [...map.predictions, ...map.planes, ...map.sideColumns].map(plane => {
        const line = {name: plane.name, value: plane.text(unit)};
        if (plane.isCategory || plane.period)
            return line;
        const {mean, deviation} = plane.spread ??= spreadOf(map, plane);
        return {...line, overall: plane.format(plane.valueAt(mean)),
                difference: (plane.place(plane.values[unit]) - mean) / deviation};
    });
    const strength = line => Math.abs(line.difference) || (line.overall ? 0 : 1);
    return lines.length > PROFILE_LINES ? lines.sort((first, second) => strength(second) - strength(first)) : lines;
}

// A category's value has shares for its means, and a date has only a value.
function profileOfCluster(map, cluster) {
    return (map.part.profiles[cluster] ?? []).map(({column, value, mean, overall, difference}) => {
        const plane = map.planes.find(plane => plane.name === column);
        const format = number => value !== null ? formatShare(number) : plane?.format(number ?? NaN) ?? formatNumber(number);
        if (value !== null && mean === null)
            return {column, name: column, value, difference};
        return {column, name: value === null ? column : `${column}: ${value}`, value: format(mean), overall: format(overall), difference};
    });
}

// The label that most of these units' rows have as their unit's.
function commonestLabel(map, units) {
    const votes = new Map();
    for (const unit of units.filter(unit => map.hits.values[unit] > 0))
        votes.set(map.label.values[unit], (votes.get(map.label.values[unit]) ?? 0) + map.hits.values[unit]);
    const [[label] = [NaN]] = [...votes].sort((first, second) => second[1] - first[1]);
    return map.label.format(label);
}

function describeUnits(map, units) {
    const rows = map.rowsIn(units);
    return [`${counted(rows, map.countedNoun)} (${formatShare(rows / map.total || 0)})`,
            units.length > 1 && counted(units.length, "unit"),
            map.label && rows > 0 && `commonest label: ${commonestLabel(map, units)}`].filter(Boolean).join(" · ");
}

function clusterButton(map, cluster, text) {
    return html("button.cluster-button", {onclick: () => map.selectCluster(cluster)}, swatch(map.cluster.color(cluster)), text);
}

function drawSelection(map) {
    const {unit, cluster, units} = map.selection;
    if (units.length === 0)
        return [html("p", null, `Each cell is a unit: a typical ${map.part.noun}, which wins those that are nearest to it. `,
                    "Neighbouring units are alike. ",
                    html("b", null, `Click one for its profile${map.part.rows ? " and some of its rows" : ""}.`)),
                drawQuality(map)];
    const isUnit = unit !== undefined;
    const own = map.cluster?.values[unit];
    return [
        html("h3", null, isUnit ? map.unitName(unit) : [swatch(map.cluster.color(cluster)), `Cluster ${cluster}`]),
        html("p", null, describeUnits(map, units)),
        html("p.buttons", null,
            own >= 0 && clusterButton(map, own, `In cluster ${own}`),
            isUnit && map.grid.wraps[0] && html("button", {onclick: () => map.centerOn(unit)}, "Turn it to the middle")),
        isUnit && map.codebook?.tiles.canvas(unit),
        isUnit && map.largest && html("p", null, html("b", null, "Highest: "), map.largest.text(unit)),
        isUnit ? drawProfile(profileOfUnit(map, unit), "unit") : drawProfile(profileOfCluster(map, cluster), "mean")];
}

// The rows come in a random order, so the first few of any units are a fair sample of theirs.
function drawRows(map) {
    const {part, report, selection} = map;
    const total = map.rowsIn(selection.units);
    if (total === 0 || !part.rows)
        return total > 0 && html("p.faint", null, sentence(`this report shows no rows, since ${part.no_rows}`));
    const {units, numbers, unshown_columns: unshown} = part.rows;
    map.rowColumns ??= part.rows.columns.map(column => new Column(report, column));
    map.rowTiles ??= part.rows.tiles && new Tiles(report, part.rows.tiles);
    const selected = new Set(selection.units);
    const rows = [...units.keys()].filter(row => selected.has(units[row])).slice(0, MAX_LISTED_ROWS)
        .sort((first, second) => numbers[first] - numbers[second]);
    const fields = [
        ["row", row => String(numbers[row])],
        selection.units.length > 1 && ["unit", row => html("button.link", {onclick: () => map.selectUnit(units[row])}, String(units[row]))],
        map.rowTiles && ["picture", row => map.rowTiles.canvas(row)],
        // A column may be both trained on and named by `color_by`.
        ...new Map(map.rowColumns.map(column => [column.name, row => column.text(row)]))].filter(Boolean);
    return [
        html("h3", null, rows.length === total && !part.is_weighted ? `Its ${counted(total, "row")}` : `${formatCount(rows.length)} of its rows`),
        table(fields.map(([name]) => name), rows.map(row => fields.map(([, cell]) => cell(row)))),
        html("p.faint", null, "Rows count from 0, after any header. ", 
            part.rows.are_unit_length && "Each is shown as the map saw it, scaled to a length of 1. ",
            part.rows.are_of_one_process && "They are from the first process's share of the data. ",
            unshown > 0 && `${counted(unshown, "more column")} did not fit.`)];
}

function drawClusters(map, clusters, explorer) {
    const members = clusters.map(() => []);
    map.units.forEach(unit => members[map.cluster.values[unit]]?.push(unit));
    const card = cluster => {
        // One value of a category says enough here.
        const lines = profileOfCluster(map, cluster).filter((line, i, all) => all.findIndex(other => other.column === line.column) === i);
        const button = html("button.cluster-card", {onclick() {
            map.selectCluster(cluster);
            explorer.scrollIntoView({block: "start"});
        }},
            html("h3", null, swatch(map.cluster.color(cluster)), `Cluster ${cluster}`),
            html("p.faint", null, describeUnits(map, members[cluster])),
            map.codebook && html("div.buttons", null,
                [...members[cluster]].sort((first, second) => map.rowsIn([second]) - map.rowsIn([first]))
                    .slice(0, CARD_LINES).map(unit => map.codebook.tiles.canvas(unit))),
            html("div.profile", null, lines.slice(0, CARD_LINES).map(drawProfileLine)));
        map.on("selection", () => button.setAttribute("aria-pressed", map.selection.cluster === cluster));
        return button;
    };
    return paged(html("div.cluster-cards"), clusters, 12, card);
}
