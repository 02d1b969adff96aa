// The page as a whole, and the sections that any model has.

function drawHeading(report) {
    const {data, layers, progress} = report;
    const others = data.file_count > 1 ? ` and ${counted(data.file_count - 1, "more file")}` : "";
    const facts = [
        data.rows > 0 && counted(data.rows, "row"),
        data.shape[0] > 1 && data.shape[1] > 1 ? `pictures of ${data.shape[1]} × ${data.shape[0]}`
                                               : data.column_count > 0 && counted(data.column_count, "column"),
        ...report.stages.map(stage => stage.part?.summary ?? stage.layers.map(name =>
            layers.find(layer => layer.name === name).type).join(", ")),
        progress.finished ? counted(progress.done, progress.unit)
                          : `unfinished: ${progress.done} of ${counted(progress.total, progress.unit)}`];
    return html("header", null,
        html("h1", null, data.files.length > 0 ? data.files[0].name + others : "Lamina report"),
        html("p.lead", null, facts.filter(Boolean).join(" · ")));
}

// A large number, with what it means below it.
function drawFigure(value, name, meaning) {
    return html("div.figure", null, html("b", null, value), html("span", null, name),
        meaning && html("span.faint", null, meaning));
}

function drawMetrics(report, stage) {
    const figures = Object.entries(stage.metrics).filter(([key, value]) => typeof value === "number" && !key.endsWith("_seconds"));
    return figures.length > 0 && section(report.stages.length > 1 ? `Results of ${stage.name}` : "Results", null,
        html("div.figures", null, figures.map(([key, value]) => drawFigure(
            /accuracy$/.test(key) ? formatShare(value) : formatNumber(value), key.replaceAll("_", " ")))));
}

function drawWarnings(report) {
    const told = report.stages.map(stage => stage.part?.verdict);
    return report.notes.filter(note => note.is_warning && !told.includes(note.text)).map(note =>
        html("p.banner.warning", null, html("b", null, "Warning. "), sentence(note.text)));
}

function drawPictures(report) {
    const figures = report.pictures.map(({title, array: [start, length]}) => {
        const picture = html("img", {alt: title, loading: "lazy",
                                     src: `data:image/png;base64,${report.arrays.substr(start, length)}`});
        return html("button.picture", {title, onclick: event => event.currentTarget.classList.toggle("large")}, picture);
    });
    const unshown = report.unshown_pictures.join(", ");
    return (figures.length > 0 || unshown !== "") && section("Plots", "A click enlarges one.",
        html("div.pictures", null, figures),
        unshown !== "" && html("p.faint", null, sentence(`left out to keep this file small: ${unshown}. \`lamina plot\` draws them`)));
}

function drawColumns({columns, listed_count: count}) {
    const fields = {name: "Column", use: "Use", values: "Values", missing: "Missing"};
    const keys = Object.keys(fields).filter(key => columns.some(column => column[key]));
    const cell = value => typeof value === "number" ? formatCount(value) : value;
    return columns.length > 0 && [
        table(keys.map(key => fields[key]), columns.map(column => keys.map(key => cell(column[key])))),
        count > columns.length && html("p.faint", null, `And ${counted(count - columns.length, "more column")}.`)];
}

// Nested keys become "data.normalize", as `--set` takes them.
function flattened(value, key) {
    const isList = Array.isArray(value) && value.every(item => typeof item !== "object");
    if (isList || typeof value !== "object")
        return [[key, isList ? value.join(", ") : String(value)]];
    return Object.entries(value).flatMap(([name, item]) => flattened(item, key ? `${key}.${name}` : name));
}

function drawInputs(report) {
    const {data} = report;
    const folded = (title, content) => html("details", null, html("summary", null, title), content);
    const notes = report.notes.filter(note => !note.is_warning);
    return section("What was read and chosen", null,
        drawColumns(data),
        notes.length > 0 && html("ul.notes", null, notes.map(note => html("li", null, sentence(note.text)))),
        data.file_count > 1 && folded(counted(data.file_count, "file"),
            table(["File", "Rows"], data.files.map(file => [file.name, file.rows > 0 && formatCount(file.rows)]))),
        report.layers.length > 1 && folded(counted(report.layers.length, "layer"),
            table(["Layer", "Type", "Output"],
                report.layers.map(layer => [layer.name, layer.type, layer.output.join(" × ")]))),
        folded("All settings", table(["Key", "Value"], flattened(report.config, ""))));
}

function drawReport(root) {
    const report = JSON.parse(root.querySelector(".contents").textContent);
    report.arrays = root.querySelector(".arrays").textContent;
    report.tooltip = createTooltip(root);
    for (const name in report.palettes)
        report.palettes[name] = report.palettes[name].map(cssColor);
    // The last stage is what the model is for, so it comes first.
    const stages = [...report.stages].reverse().map(stage =>
        stage.part ? parts[stage.part.kind](report, stage) : drawMetrics(report, stage));
    root.append(html("main", null,
        drawHeading(report), drawWarnings(report), stages, drawCurves(report), drawPictures(report),
        drawInputs(report),
        html("footer.faint", null, `Made by Lamina ${report.version}.`,
            report.stages.some(stage => stage.part?.rows) && " This file holds rows of the data.")));
    if (root.parentNode === document.body && document.title === "Lamina report")
        document.title = root.querySelector("h1").textContent;
}
