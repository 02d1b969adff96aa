// Learning curves, with their values under the pointer.

const CHART = {width: 360, height: 210, left: 52, right: 348, top: 10, bottom: 172};

// About four round values within the range.
function ticksOf(least, most, isWhole) {
    const rough = Math.max((most - least) / 4, isWhole ? 1 : 0);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= 0.75 * rough);
    const first = Math.ceil(least / step);
    return Array.from({length: Math.floor(most / step) - first + 1}, (_, i) => (first + i) * step);
}

function axisOf(values, from, to, {isLog, isWhole}) {
    const bent = isLog ? Math.log10 : value => value;
    let [least, most] = [Math.min(...values), Math.max(...values)].map(bent);
    if (!(most > least))
        [least, most] = [Math.min(2 * least, 0), Math.max(2 * most, 0) || 1];
    const ticks = ticksOf(least, most, isLog || isWhole);
    return {
        place: value => from + (bent(value) - least) / (most - least) * (to - from),
        ticks: isLog ? ticks.map(power => 10 ** power) : ticks,
    };
}

function drawChart(report, chart) {
    const {left, right, top, bottom} = CHART;
    const points = chart.lines.flatMap(line => line.points);
    const x = axisOf(points.map(point => point[0]), left, right, {isWhole: true});
    const y = axisOf(points.map(point => point[1]), bottom, top, {isLog: chart.is_log});
    const colors = report.palettes.categorical;
    const cursor = svg("path", {class: "cursor"});

    function showValues(event) {
        const box = event.currentTarget.getBoundingClientRect();
        const at = (event.clientX - box.left) / box.width * CHART.width;
        const nearest = among => among.reduce((best, point) =>
            Math.abs(x.place(point[0]) - at) < Math.abs(x.place(best[0]) - at) ? point : best);
        const [step] = nearest(points);
        cursor.setAttribute("d", `M${x.place(step)} ${top}V${bottom}`);
        report.tooltip.show(event, `${capitalized(chart.unit)} ${formatCount(step)}`, chart.lines.map(line =>
            [chart.lines.length > 1 ? line.name : chart.title, formatNumber(nearest(line.points)[1])]));
    }

    function hideValues() {
        cursor.removeAttribute("d");
        report.tooltip.hide();
    }

    return html("figure.chart", null,
        html("figcaption", null, chart.title),
        svg("svg", {viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": chart.title,
                    onpointermove: showValues, onpointerleave: hideValues},
            y.ticks.map(tick => [
                svg("path", {class: "rule", d: `M${left} ${y.place(tick)}H${right}`}),
                svg("text", {x: left - 7, y: y.place(tick) + 4, "text-anchor": "end"}, formatNumber(tick))]),
            x.ticks.map(tick =>
                svg("text", {x: x.place(tick), y: bottom + 17, "text-anchor": "middle"}, formatCount(tick))),
            svg("text", {x: (left + right) / 2, y: bottom + 34, "text-anchor": "middle"}, chart.unit),
            chart.lines.map((line, i) => svg("path", {
                class: "line", stroke: colors[i],
                d: `M${line.points.map(point => `${x.place(point[0])} ${y.place(point[1])}`).join("L")}h0`})),
            cursor),
        chart.lines.length > 1 && html("div.legend", null,
            chart.lines.map((line, i) => html("span.entry", null, swatch(colors[i]), line.name))));
}

function drawCurves(report) {
    const stages = report.stages.filter(stage => stage.charts.length > 0);
    return stages.length > 0 && section("Training curves", null, stages.map(stage => [
        report.stages.length > 1 && html("h3", null, stage.name),
        html("div.charts", null, stage.charts.map(chart => drawChart(report, chart)))]));
}
