// Where the ticks of a plot's axes go, and what they say. Times are milliseconds, shown in UTC.

import { formatNumber } from "../dom.js";

const [SECOND, MINUTE, HOUR, DAY] = [1e3, 6e4, 36e5, 864e5];
const MONTH = 30.44 * DAY;
const times = (unit, counts) => counts.map((count) => count * unit);
const STEPS = [
  ...times(1, [1, 5, 10, 50, 100, 500]),
  ...[SECOND, MINUTE].flatMap((unit) => times(unit, [1, 2, 5, 10, 15, 30])),
  ...times(HOUR, [1, 2, 3, 6, 12]),
  ...times(DAY, [1, 2, 7, 14]),
];
const MONTH_STEPS = [1, 2, 3, 6, ...times(12, [1, 2, 5, 10, 20, 50, 100, 500, 5000])];
const MONTH_NAME = new Intl.DateTimeFormat("en", { month: "short", timeZone: "UTC" });

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

/** At most about `count` of {at, label}. */
export function valueTicks(low, high, count) {
  const least = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = times(power, [1, 2, 5, 10, 20]).find((one) => one >= least);
  const isUnwieldy = step < 1e-6 || step > 1e8;
  const labelOf = (at) => (isUnwieldy && at ? Number(at.toPrecision(12)).toExponential() : formatNumber(at || 0));
  return multiples(step, low, high).map((at) => ({ at, label: labelOf(at) }));
}

/** At most about `count` of {at, label, under}. `under` is the day or year, where that changes. */
export function timeTicks(since, until, count) {
  const least = (until - since) / count;
  const step = STEPS.find((one) => one >= least);
  const ticks = step
    ? multiples(step, since, until).map((at) => ({ at, ...wordsFor(at, step) }))
    : monthTicks(since, until, MONTH_STEPS.find((months) => months * MONTH >= least));
  return ticks.map((tick, n) => (tick.under === ticks[n - 1]?.under ? { ...tick, under: "" } : tick));
}

function wordsFor(at, step) {
  const date = new Date(at);
  const [day, clock] = date.toISOString().split("T");
  if (step >= DAY) return { label: `${date.getUTCDate()} ${MONTH_NAME.format(at)}`, under: day.slice(0, 4) };
  return { label: clock.slice(0, step >= MINUTE ? 5 : step >= SECOND ? 8 : 12), under: day };
}

function monthTicks(since, until, step) {
  const monthOf = (time) => new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth();
  return multiples(step, monthOf(since - 1) + 1, monthOf(until)).map((month) => {
    const year = Math.floor(month / 12);
    const at = new Date(0).setUTCFullYear(year, month % 12);
    return step < 12 ? { at, label: MONTH_NAME.format(at), under: `${year}` } : { at, label: `${year}` };
  });
}
