// Numbers and times as text. Times are in UTC, as they are stored.

const DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });
const SPANS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1], ["ms", 0.001]];
const SIZES = [["GB", 1e9], ["MB", 1e6], ["kB", 1e3], ["B", 1]];

export const formatNumber = (value) => (value == null ? "" : DIGITS.format(value));

/** "1 reading", "2,000 readings" */
export const plural = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Of ISO text, milliseconds or a Date: "2024-05-01 12:00:00" */
export const formatTime = (time) =>
  time == null ? "" : new Date(time).toISOString().slice(0, 19).replace("T", " ");

function scaled(value, units) {
  const [unit, size] = units.find(([, size]) => value >= size) ?? units.at(-1);
  return `${Number((value / size).toFixed(value < 10 * size && size >= 1 ? 1 : 0))} ${unit}`;
}

export const formatDuration = (seconds) => scaled(seconds, SPANS);
export const formatSize = (bytes) => scaled(bytes, SIZES);

export function formatAge(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const [unit, size] = SPANS.find(([, size]) => seconds >= size) ?? [];
  return seconds < 60 ? "just now" : `${Math.floor(seconds / size)} ${unit} ago`;
}
