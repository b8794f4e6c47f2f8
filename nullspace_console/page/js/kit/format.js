// Numbers, money and time as people read them. Times are seconds from the session's start.

const CREDITS_PER_DOLLAR = 1e6;
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];

const plain = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const usd = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 6 });
const twoDigits = (value) => String(Math.floor(value)).padStart(2, "0");

export const number = (value) => plain.format(value);
export const brief = (value) => compact.format(value);
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const credits = (amount) => count(amount, "credit");
export const dollars = (amount) => usd.format(amount / CREDITS_PER_DOLLAR);
export const words = (name) => String(name).toLowerCase().replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** 4:05, 1:04:05, or 3d 01:04:05. */
export function clock(t) {
  const [days, hours] = [Math.floor(t / 86400), Math.floor(t / 3600) % 24];
  const [minutes, seconds] = [Math.floor(t / 60) % 60, twoDigits(t % 60)];
  if (days) return `${days}d ${twoDigits(hours)}:${twoDigits(minutes)}:${seconds}`;
  return hours ? `${hours}:${twoDigits(minutes)}:${seconds}` : `${minutes}:${seconds}`;
}

/** For an axis, where room is short: 3d, or 3d 06:00. */
export const tickTime = (t) =>
  clock(t)
    .replace(/(d \d\d:\d\d):00$/, "$1")
    .replace(" 00:00", (zeros) => (t % 60 ? zeros : ""));

/** The two largest units: 250ms, 2.5s, 4m 5s, 3d 1h. */
export function duration(seconds) {
  if (seconds > 0 && seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 10) return `${+Math.max(seconds, 0).toFixed(1)}s`;
  const whole = Math.round(seconds);
  const index = UNITS.findIndex(([, size]) => whole >= size);
  const [[unit, size], [nextUnit, nextSize] = []] = UNITS.slice(index);
  const rest = nextSize ? Math.floor((whole % size) / nextSize) : 0;
  return `${Math.floor(whole / size)}${unit}${rest ? ` ${rest}${nextUnit}` : ""}`;
}

/** Seconds for `90`, `1h 30m` or what `clock` writes; null for anything else. */
export function parseTime(text) {
  let total = 0;
  const rest = text
    .toLowerCase()
    .replace(/(\d+(?::\d+){1,2})|(\d+(?:\.\d+)?)\s*([dhms]?)/g, (_, dial, amount, unit) => {
      if (dial) total += dial.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
      else total += amount * UNITS.find(([name]) => name === (unit || "s"))[1];
      return "";
    });
  return text.trim() && !rest.trim() ? total : null;
}

/** Keeps both ends, since names that are alike often differ only in the last few characters. */
export function shortName(name, most) {
  const [letters, tail] = [[...name], Math.floor(most / 2)];
  return letters.length > most ? `${letters.slice(0, most - tail - 1).join("")}…${letters.slice(-tail).join("")}` : name;
}

export const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text);
