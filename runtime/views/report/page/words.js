// Numbers, dates and messages, as a reader wants them.

const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August",
                "September", "October", "November", "December"];
const NO_VALUE = "–";

const countFormat = new Intl.NumberFormat("en", {maximumFractionDigits: 1});

function formatCount(count) {
    return countFormat.format(count);
}

function counted(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function formatShare(share) {
    const percent = 100 * share;
    if (percent > 0 && percent < 0.05)
        return "<0.1%";
    return `${Number(percent.toFixed(percent < 10 || percent > 99 ? 1 : 0))}%`;
}

function formatNumber(value, digits = 4) {
    if (!Number.isFinite(value))
        return NO_VALUE;
    const size = Math.abs(value);
    if (size >= 10 ** digits && size < 1e9)
        return String(Math.round(value));
    const rounded = Number(value.toPrecision(digits));
    return size >= 1e9 || (size > 0 && size < 1e-4) ? rounded.toExponential() : String(rounded);
}

// The fewest digits that read back as the same float32.
function formatExactly(value) {
    let digits = 1;
    while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value)
        digits++;
    return formatNumber(value, digits);
}

// `moment` is in seconds since 1970.
function formatMoment(moment, hasTime) {
    const date = new Date((hasTime ? Math.round(moment / 60) * 60 : moment + 43200) * 1000);
    return isNaN(date) ? NO_VALUE : date.toISOString().slice(0, hasTime ? 16 : 10).replace("T", " ");
}

// Hours since midnight, days since Monday began, or twelfths of a year.
function formatCycle(kind, value, hasTimes) {
    // Dates without times lie at the start of their day, so the nearest start is meant.
    const whole = hasTimes ? Math.floor : Math.round;
    if (kind === "day")
        return formatMoment(value * 3600, true).slice(11);
    if (kind === "week")
        return WEEKDAYS[whole(value) % 7];
    const date = new Date(Date.UTC(1970, 0, 1 + whole(value * 365 / 12) % 365));
    return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
}

function capitalized(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

// One of the library's messages as a sentence, with its `keys` set as code.
function sentence(message) {
    return `${capitalized(message)}.`.split("`").map((text, i) => i % 2 ? html("code", null, text) : text);
}
