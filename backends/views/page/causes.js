// The causes to which time is lost, each with one colour throughout.
'use strict';

const CAUSE_COLORS = new Map([
  ['roofline', 'green'],
  ['matrix unit', 'blue'],
  ['vector unit', 'violet'],
  ['unpack and pack', 'pink'],
  ['DRAM', 'orange'],
  ['NoC', 'yellow'],
  ['transfers', 'cyan'],
  ['scalar code', 'red'],
  ['idle cores', 'brown'],
  ['launch', 'olive'],
  ['waiting', 'slate'],
]);

const causeColor = (cause) => `var(--${CAUSE_COLORS.get(cause) ?? 'slate'})`;
const causeLabel = (cause) => cause && html('span.cause', swatch(causeColor(cause)), cause);

// The seconds that kernels need for their part of the roofline, and then those lost to each cause,
// most first.
function secondsByCause(kernels) {
  const lost = [...groupBy(kernels, (kernel) => kernel.cause || 'unknown')]
    .map(([cause, group]) => [cause, sum(group, (kernel) => kernel.lostSeconds)])
    .sort((a, b) => b[1] - a[1]);
  return new Map([['roofline', sum(kernels, (k) => k.seconds - k.lostSeconds)], ...lost]);
}

// The cause to which `kernels` lose the most.
const mainCause = (kernels) =>
  (kernels.length === 1 ? kernels[0].cause : [...secondsByCause(kernels).keys()][1] ?? '');

function causeBar(byCause, wholeSeconds) {
  return stackedBar([...byCause].map(([cause, size]) =>
    ({label: `${cause}: ${formatSeconds(size)}`, size, color: causeColor(cause)})), wholeSeconds);
}
