// The time of each trial of a precision search, against its error.
'use strict';

const OUTCOME_COLORS = new Map([
  ['confirmed', 'var(--green)'],
  ['too near the budget', 'var(--yellow)'],
  ['not confirmed', 'var(--orange)'],
  ['over budget', 'var(--red)'],
]);

const formatFigure = (figure) => String(Number(figure.toPrecision(6)));

// How far a figure is from that of equal results.
const errorOf = (search, figure) => (search.measure === 'relative error' ? figure : 1 - figure);

// Of the searched and the held-out inputs.
const worseError = (search, trial) => Math.max(
  ...[trial.searched_figure, trial.held_out_figure ?? trial.searched_figure]
    .map((figure) => errorOf(search, figure)));

// Whole powers of ten. An error of `least` or less counts as zero, and stands at the left end.
function errorScale(errors, least, from, to) {
  const positive = errors.filter((error) => error > least);
  const powers = (positive.length > 0 ? positive : [1e-3]).map(Math.log10);
  const hasZero = positive.length < errors.length;
  const low = Math.floor(Math.min(...powers) - 0.05) - (hasZero ? 1 : 0);
  const high = Math.ceil(Math.max(...powers) + 0.05);
  const scale = (error) =>
    (error > least ? from + (to - from) * (Math.log10(error) - low) / (high - low) : from);
  const stride = Math.ceil((high - low) * 70 / (to - from));
  scale.ticks = [];
  for (let power = low; power <= high; power += stride) {
    scale.ticks.push(power === low && hasZero ? 0 : 10 ** power);
  }
  return scale;
}

// From zero, with round ticks.
function timeScale(longest, from, to) {
  const unit = 10 ** Math.floor(Math.log10(longest / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => longest / size <= 6);
  const count = Math.floor(longest / step) + 1;
  const scale = (seconds) => from + (to - from) * seconds / (count * step);
  scale.ticks = Array.from({length: count + 1}, (_, i) => i * step);
  return scale;
}

function trialMark(search, trial, x, y) {
  const RADIUS = 6;
  const attributes = [
    {fill: OUTCOME_COLORS.get(trial.outcome)},
    withTooltip(() => [
      html('b', trial.description),
      html('div', `${formatSeconds(trial.device_seconds)}, ${search.measure} `,
        `${formatFigure(trial.searched_figure)}: ${trial.outcome}`),
    ]),
  ];
  const chosen = trial === search.trials[search.best] ? '.chosen' : '';
  if (!trial.is_uniform) return svg(`circle.point${chosen}`, {cx: x, cy: y, r: RADIUS}, attributes);
  return svg(`rect.point${chosen}`,
    {x: x - RADIUS, y: y - RADIUS, width: 2 * RADIUS, height: 2 * RADIUS}, attributes);
}

function drawTrials(search, width) {
  const [HEIGHT, LEFT, TOP, BOTTOM] = [340, 58, 26, 302];
  const right = width - 22;
  const budget = errorOf(search, search.budget);
  const errors = [budget, ...search.trials.map((trial) => worseError(search, trial))];
  const x = errorScale(errors, budget / 1e4, LEFT, right);
  const y = timeScale(largest(search.trials, (t) => t.device_seconds) || 1e-6, BOTTOM, TOP);
  const best = search.trials[search.best];
  const bestLast = [...search.trials].sort((a, b) => (a === best) - (b === best));
  const figureAt = (error) => errorOf(search, error).toFixed(12).replace(/\.?0+$/, '');
  return svg('svg', {width, height: HEIGHT, role: 'img', 'aria-label': 'Time against error'},
    x.ticks.map((tick) => [
      svg('path.grid', {d: `M${x(tick)} ${TOP}V${BOTTOM}`}),
      svg('text', {x: x(tick), y: BOTTOM + 15, 'text-anchor': 'middle'}, figureAt(tick)),
    ]),
    y.ticks.map((tick) => [
      svg('path.grid', {d: `M${LEFT} ${y(tick)}H${right}`}),
      svg('text', {x: LEFT - 6, y: y(tick) + 4, 'text-anchor': 'end'},
        withoutZeros(formatSeconds(tick))),
    ]),
    svg('path.axis', {d: `M${LEFT} ${TOP}V${BOTTOM}H${right}`}),
    svg('text', {x: 0, y: 10}, 'Simulated time'),
    svg('text', {x: (LEFT + right) / 2, y: HEIGHT - 4, 'text-anchor': 'middle'},
      capitalized(search.measure)),
    svg('path.limit', {d: `M${x(budget)} ${TOP}V${BOTTOM}`}),
    svg('text', {x: x(budget) + 5, y: BOTTOM - 6}, 'Budget'),
    bestLast.map((trial) =>
      trialMark(search, trial, x(worseError(search, trial)), y(trial.device_seconds))));
}

function trialsPlot(search) {
  return card('Time against error',
    responsive('div.chart', (width) => drawTrials(search, width)),
    legend([...OUTCOME_COLORS].map(([label, color]) => ({label: capitalized(label), color}))),
    html('p.note', 'Squares are uniform settings, and circles are mixes. ',
      'Each stands at the worse of its two figures. The chosen one has a border.'));
}
