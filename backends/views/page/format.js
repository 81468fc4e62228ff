// Numbers: summing them, and putting them into words.
'use strict';

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);
const ratio = (part, whole) => (whole > 0 ? part / whole : 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// To three digits, in the first of `units` that keeps it below 1000.
function inUnits(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; ++unit) value /= step;
  const size = Math.abs(value);
  const decimals = size >= 99.95 || (unit === 0 && size % 1 === 0) ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)}\u00a0${units[unit]}`;
}

const formatSeconds = (seconds) =>
  (seconds === 0 ? '0' : inUnits(Math.round(seconds * 1e9), 1000, ['ns', 'µs', 'ms', 's']));
const formatBytes = (bytes) => inUnits(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
const formatRate = (value, unit) =>
  inUnits(value, 1000, ['', 'k', 'M', 'G', 'T', 'P'].map((prefix) => prefix + unit));
const formatCount = (count) => Math.round(count).toLocaleString('en-US');
const formatPercent = (share) => `${(100 * share).toFixed(Math.abs(share) < 0.0995 ? 1 : 0)}%`;
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
const signed = (value, format) =>
  (value === 0 ? '0' : (value > 0 ? '+' : '−') + format(Math.abs(value)));
const withoutZeros = (text) => text.replace(/\.0+(?!\d)|(?<=\.\d)0/, '');
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const withoutFolders = (place) => place.slice(place.lastIndexOf('/') + 1);

// "a, b and 3 more".
function formatList(names, most = 3) {
  const more = names.length - most;
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${formatCount(more)} more` : '');
}
