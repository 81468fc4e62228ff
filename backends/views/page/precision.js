// The page of a search for each layer's precision.
'use strict';

function answerCard(title, tone, headline, ...notes) {
  return html('div.card.answer', html('h2', title), html(`p.headline.${tone}`, headline),
    notes.map((note) => note && html('p.note', note)));
}

function answerCards(search) {
  const budget = `The budget is ${formatFigure(search.budget)}.`;
  const [highest] = search.trials;
  const best = search.trials[search.best];
  if (!best) {
    return answerCard(capitalized(search.measure), 'bad',
      formatFigure(highest.held_out_figure ?? highest.searched_figure),
      `${budget} Even the highest precision misses it, so widen it.`);
  }
  const uniform = search.trials[search.best_uniform];
  const gain = (rival) => `${(ratio(rival.device_seconds, best.device_seconds) || 1).toFixed(2)}×`;
  return [
    answerCard('Simulated time', 'plain', formatSeconds(best.device_seconds),
      `That is ${gain(highest)} the speed of the highest precision.`,
      search.ended_early && 'The search ended early. This is the best that it found until then.'),
    answerCard(`${capitalized(search.measure)}, held out`, 'good',
      formatFigure(best.held_out_figure),
      `${budget} The search saw ${search.searched_inputs}, and this figure is from ` +
      `${search.held_out_inputs} that it did not see.`),
    answerCard('Against the best uniform setting', best === uniform ? 'plain' : 'good',
      gain(uniform), `It takes ${formatSeconds(uniform.device_seconds)}: ${uniform.description}.`),
  ];
}

function trialsTable(search) {
  const figure = (value) => (value === undefined ? '–' : formatFigure(value));
  const numbers = ['Time', 'Searched', 'Held out'].map((title) => ({title, numeric: true}));
  return card('Trials', plainTable([{title: 'Precision'}, ...numbers, {title: 'Outcome'}],
    search.trials.map((trial, i) => [
      i === search.best ? html('b', trial.description) : trial.description,
      formatSeconds(trial.device_seconds), figure(trial.searched_figure),
      figure(trial.held_out_figure),
      html('span.whole', swatch(OUTCOME_COLORS.get(trial.outcome)), trial.outcome)])));
}

function formatError(error) {
  if (error === undefined) return '–';
  return error < 1e-6 ? '0' : `${Number((100 * error).toPrecision(2))}%`;
}

function layersTable(layers) {
  const ORDERS = new Map([
    ['In order', () => 0],
    ['By error', (a, b) => (b.error ?? 0) - (a.error ?? 0)],
    ['By time', (a, b) => b.device_seconds - a.device_seconds],
  ]);
  const worst = largest(layers, (layer) => layer.error ?? 0);
  const measured = [
    ['At LoFi', 'error_at_lofi'],
    ['bfp4 weights', 'error_of_bfp4_weights'],
    ['bfp8 activations', 'error_of_bfp8_activations'],
    ['bfp8 KV cache', 'error_of_bfp8_kv_cache'],
  ].filter(([, field]) => layers.some((layer) => field in layer));
  const columns = [{title: 'Layer and its precision'},
    ...['Error', 'Time', 'By default', ...measured.map(([title]) => title)]
      .map((title) => ({title, numeric: true}))];
  const style = {'overflow-wrap': 'anywhere', 'min-width': '160px'};
  const rowOf = (layer) => [
    html('div', {title: layer.operation, style},
      html('b', layer.name), html('div.note', layer.precision)),
    html('span.share', formatError(layer.error), meter(ratio(layer.error ?? 0, worst))),
    formatSeconds(layer.device_seconds),
    layer.default_seconds === undefined ? '–' : formatSeconds(layer.default_seconds),
    ...measured.map(([, field]) => formatError(layer[field])),
  ];
  const order = new Observable('In order');
  const table = html('div');
  order.follow((name) =>
    refill(table, plainTable(columns, [...layers].sort(ORDERS.get(name)).map(rowOf))));
  return card('', segmented('Order of the layers', [...ORDERS.keys()], order), table);
}

function showSearch(search) {
  showPage({
    title: search.module,
    subtitle: `precision for each layer, on ${search.device}`,
    links: [['trials', 'Trials'], ['layers', 'Layers'], ['options', 'Options']],
    content: [
      html('div.thirds', {id: 'answers'}, answerCards(search)),
      section('trials', 'What was tried', 'Each trial ran with the chip’s own arithmetic.',
        html('div.halves', trialsPlot(search), trialsTable(search))),
      search.layers.length > 0 && section('layers', 'Layers',
        'An error is the relative error that one layer alone causes in the results. ' +
        'The first is estimated from those on the right, which are measured.',
        layersTable(search.layers)),
      search.options && section('options', 'Options',
        'Give their file to --options_file, or name it in XLA_FLAGS.',
        card('', html('pre', {style: {'white-space': 'pre-wrap'}}, search.options))),
    ],
  });
}

showSearch(pageData());
