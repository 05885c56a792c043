// Numbers and times for people.

const whole = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const brief = new Intl.NumberFormat('en-US', {notation: 'compact', maximumSignificantDigits: 3});
const clock = new Intl.DateTimeFormat('en-GB', {timeStyle: 'medium'});

export const byName = new Intl.Collator('en', {numeric: true}).compare;

/** @type {(count: number) => string} */
export const countText = (count) => whole.format(count);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @type {(rate: number) => string} */
export const rateText = (rate) => brief.format(rate < 10 ? Math.ceil(rate * 10) / 10 : Math.round(rate));

/** @type {(time: number | Date) => string} */
export const clockText = (time) => clock.format(time);

/** @type {(text: string) => string} */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * @param {number} bytes
 * @returns {string}
 */
export function sizeText(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const number = bytes / 1024 ** power;
  return `${Number(number.toFixed(number < 100 ? 1 : 0))} ${['bytes', 'KB', 'MB', 'GB', 'TB'][power]}`;
}

/**
 * @param {number} seconds
 * @returns {string}
 */
export function durationText(seconds) {
  if (seconds === 0) return '0 s';
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  if (seconds < 3600) return `${Number((seconds / 60).toFixed(seconds < 600 ? 1 : 0))} min`;
  return seconds < 86400 ? `${Number((seconds / 3600).toFixed(1))} h` : `${Number((seconds / 86400).toFixed(1))} d`;
}

/**
 * @param {number} seconds
 * @returns {string}
 */
export const agoText = (seconds) => (seconds < 3 ? 'now' : `${durationText(Math.round(seconds))} ago`);
