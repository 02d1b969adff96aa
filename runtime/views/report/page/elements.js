// Building the page. Text only ever becomes text nodes, so that nothing in the data can be markup.

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes ?? {})) {
        if (name.startsWith("on"))
            node[name] = value;
        else if (name === "style")
            Object.assign(node.style, value);
        else if (value !== undefined)
            node.setAttribute(name, value);
    }
    return replace(node, children);
}

// Children may be nested in lists, and those that are null, undefined or false are left out.
function replace(node, ...children) {
    node.replaceChildren(...children.flat(Infinity).filter(child => (child ?? false) !== false));
    return node;
}

// html("p.faint", {title: "..."}, children...)
function html(selector, attributes, ...children) {
    const [tag, ...classes] = selector.split(".");
    const node = fill(document.createElement(tag), attributes, children);
    node.classList.add(...classes);
    return node;
}

function svg(tag, attributes, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function section(title, lead, ...children) {
    return html("section", null, html("h2", null, title), lead && html("p.lead", null, lead), children);
}

function table(headings, rows) {
    const line = (tag, cells) => html("tr", null, cells.map(cell => html(tag, null, cell)));
    return html("div.scrolls", null, html("table", null,
        html("thead", null, line("th", headings)),
        html("tbody", null, rows.map(cells => line("td", cells)))));
}

function swatch(color) {
    return html("span.swatch", {style: {background: color}});
}

// Shows `step` items at first, and as many more at each click.
function paged(container, items, step, draw) {
    let shown = 0;
    const more = html("button.more", {onclick: () => showMore()});
    function showMore() {
        container.append(...items.slice(shown, shown += step).map(draw));
        more.hidden = shown >= items.length;
        more.textContent = `Show more (${formatCount(items.length - shown)} left)`;
    }
    showMore();
    return [container, more];
}

function createTooltip(root) {
    const box = root.appendChild(html("div.tooltip", {hidden: ""}));
    return {
        // `pairs` are names and values.
        show(event, title, pairs) {
            replace(box, html("b", null, title),
                pairs.map(([name, value]) => [html("span.faint", null, name), html("span", null, value)]));
            box.hidden = false;
            const page = root.getBoundingClientRect();
            const beside = (at, size, room) => Math.max(at + 16 + size < room ? at + 16 : at - 12 - size, 0);
            box.style.left = `${beside(event.clientX - page.left, box.offsetWidth, page.width)}px`;
            box.style.top = `${beside(event.clientY, box.offsetHeight, innerHeight) - page.top}px`;
        },
        hide() {
            box.hidden = true;
        },
    };
}
