// The experiments that were run, and what each would gain.
'use strict';

const PRICE_TITLES = new Map([
  ['nothing', 'For free'],
  ['precision', 'For less precision'],
  ['edit', 'With an edit of the model'],
  ['hardware', 'On other hardware'],
]);

function experimentRow(experiment, hasGain) {
  const {change, caveat, price, flags, command, gain, device_seconds} = experiment;
  return html('li.experiment',
    html('div.gain',
      html('b.good', hasGain ? `−${(100 * gain).toFixed(1)}%` : 'Fits'),
      html('span.note', formatSeconds(device_seconds))),
    html('div.where',
      html('p', html('b', change), ' ', price !== 'hardware' &&
        html(price === 'precision' ? 'span.doubtful' : 'span.note', caveat)),
      html('p.flags', flagList(flags)),
      html('details', html('summary.note', 'The whole command'), html('code.flag', command))));
}

function adviceView({advice, experiments, failure, kernels}) {
  if (!advice) {
    return kernels.length > 0 && !failure && section('advice', 'What would help', '', card('',
      html('p', 'No experiments were run. ', html('code.flag', 'hlo-run --advise'),
        ' tries options, pins, devices and sizes on a module, and lists those that help.')));
  }
  const listed = (lead, changes) =>
    changes.length > 0 && html('p.note', html('b', lead), ' ', `${changes.join('; ')}.`);
  const groups = [...groupBy(experiments, ({price}) => price)].map(([price, alike]) => [
    html('h3', PRICE_TITLES.get(price) ?? capitalized(price)),
    html('ul.experiments', alike.map((experiment) => experimentRow(experiment, !failure))),
  ]);
  return section('advice', 'What would help',
    'Each change was compiled and simulated. Add its flags to your command to get its time.',
    card('', advice.conclusion && html('p.conclusion', advice.conclusion), groups,
      listed('Of no further help:', advice.fruitless),
      listed(`Not tried within --advice_seconds=${advice.budget_seconds}:`, advice.untried)));
}

// What a loss's card says of the experiments. A report of an earlier release has only a guess.
function lossAdviceView({advice, experiments}, loss) {
  const experiment = experiments[loss.experiment];
  if (experiment) {
    return html('p.advice', html('b', `Saves ${formatSeconds(loss.saved_seconds)} here: `),
      experiment.change, ' ',
      experiment.price === 'precision' && html('span.doubtful', 'This trades away precision. '),
      linkButton('See how', () => goTo('advice')));
  }
  if (loss.advice) {
    return html('p.advice', html('b', 'Untested: '), loss.advice,
      loss.flag && flagList([loss.flag]));
  }
  return advice && advice.fruitless.length + experiments.length > 0 &&
    html('p.advice.note', 'On this hardware, nothing that was tried saves 1% of the run here.');
}
