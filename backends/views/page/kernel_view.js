// All that is known of the chosen kernel.
'use strict';

const STALL_COLORS = new Map([
  ['empty buffer', 'slate'], ['full buffer', 'brown'], ['reads', 'orange'], ['writes', 'yellow'],
  ['semaphore', 'olive'], ['unpack', 'cyan'], ['math', 'violet'], ['pack', 'pink'],
  ['scalar code', 'red'],
]);

// What each of a core's threads does during a launch.
function threadBars(kernel) {
  const stallColor = (cause) =>
    `color-mix(in srgb, var(--${STALL_COLORS.get(cause) ?? 'slate'}) 55%, var(--card))`;
  const spent = (unit) => unit.busy_cycles + sum(unit.stalls, (stall) => stall.cycles);
  const whole = Math.max(kernel.cycles / kernel.launches, largest(kernel.units, spent));
  const isVisible = (stall) => stall.cycles >= whole / 100;
  const causes =
    new Set(kernel.units.flatMap((u) => u.stalls.filter(isVisible).map((s) => s.cause)));
  return [
    html('div.threads', kernel.units.map((unit) => [
      html('span', unit.name),
      stackedBar([
        {label: 'busy', size: unit.busy_cycles, color: 'var(--blue)'},
        ...unit.stalls.map(({cause, cycles}) => ({
          label: `stalled on ${cause}: ${formatPercent(cycles / whole)}`,
          size: cycles,
          color: stallColor(cause),
        })),
      ], whole),
      html('span.number', formatPercent(ratio(unit.busy_cycles, whole))),
    ])),
    legend([{label: causes.size > 0 ? 'busy, or stalled on:' : 'busy', color: 'var(--blue)'},
      ...[...causes].map((cause) => ({label: cause, color: stallColor(cause)}))]),
  ];
}

function describeLimit({limit, limit_share: share}) {
  const busy = `${formatPercent(share)} busy`;
  if (limit === 'latency') return `latency: nothing is over ${busy}`;
  return limit.endsWith(' unit') ? `math, ${busy}, mostly the ${limit}` : `${limit}, ${busy}`;
}

function kernelFacts(run, kernel) {
  const {hazards, liberties, layout_changes} = run.report;
  const traffic = (bytes) => (bytes > 0 ?
    `${formatBytes(bytes)}, at ${formatRate(ratio(bytes, kernel.seconds), 'B/s')}` : 'none');
  const lines = (texts) => texts.length > 0 && texts.map((text) => html('div.code', text));
  return facts([
    ['Work', kernel.work.join(', ')],
    ['Layers', kernel.layers.length > 1 && lines(kernel.layers)],
    ['Time', `${formatSeconds(kernel.seconds)}, ${formatCount(kernel.cycles)} cycles` +
      (kernel.launches > 1 ? ` in ${formatCount(kernel.launches)} launches` : '') +
      (kernel.assumed_data ? ', on assumed data' : '')],
    ['Roofline', kernel.roofline_cycles > 0 &&
      `${formatSeconds(kernel.roofline_cycles * run.secondsPerCycle)}, ` +
      `${formatPercent(kernel.roofline_cycles / kernel.cycles)} of that`],
    ['Limit', describeLimit(kernel)],
    ['Cores', `${kernel.cores}, each with ${formatBytes(kernel.l1_bytes)} of buffers`],
    ['Matrix', kernel.matrix_flops > 0 && `${formatRate(kernel.matrix_flops, 'FLOP')}, at ` +
      formatRate(ratio(kernel.matrix_flops, kernel.seconds), 'FLOP/s')],
    ['DRAM', traffic(kernel.dram_bytes)],
    ['NoC', traffic(kernel.noc_bytes)],
    ['Hazards', hazards.filter((h) => h.kernel === kernel.name).map((h) => h.explanation).join('; ')],
    ['Liberties', liberties.filter((l) => l.place === kernel.name).map((l) => l.what).join(', ')],
    ['Relayout', lines(layout_changes.filter((change) => change.kernel === kernel.name)
      .map((change) => `${change.from} to ${change.to}`))],
    ['Python', kernel.details && lines(kernel.details.python_lines.map(withoutFolders))],
  ]);
}

function kernelHeading(run, kernel) {
  const loss = run.report.losses.find((each) => each.kernels.includes(kernel.index));
  // A report of an earlier release explains only the first kernel of each loss.
  const explanation = kernel.explanation || (loss?.kernels[0] === kernel.index && loss.explanation);
  const others = (loss?.kernels.length ?? 1) - 1;
  return [
    html('div.where',
      html('h2', kernel.name),
      html('p.code', kernel.operation),
      html('p.code.note', kernel.op_name),
      html('p.code.note', kernel.source)),
    kernel.cause && kernel.lostSeconds > 0 && html('div.diagnosis',
      html('p', causeLabel(kernel.cause), explanation && `: ${explanation}`),
      html('p.note', `It loses ${formatSeconds(kernel.lostSeconds)}`,
        others > 0 && `, and with ${formatCount(others)} like it ` +
          formatSeconds(loss.cycles * run.secondsPerCycle), '.')),
  ];
}

function listingsView(run, chosen) {
  if (run.report.graphs.length === 0) return null;
  const missing = () => html('p.note', 'The report does not hold this.');
  const listing = (field) => (kernel) =>
    (field in kernel.details ? html('pre', run.report.texts[kernel.details[field]]) : missing());
  const graph = (kernel) =>
    ('graph' in kernel.details ? fusedGraphView(run.report, kernel) : missing());
  const views = new Map([['Fused graph', graph], ['Plan', listing('plan')], ['Code', listing('code')]]);
  const tab = new Observable('Fused graph');
  const pane = html('div.listing', {tabindex: 0, role: 'region'});
  const draw = () => refill(pane, {'aria-label': tab.value}, views.get(tab.value)(chosen.value));
  chosen.follow(draw);
  tab.follow(draw);
  return card('', segmented('Listing', [...views.keys()], tab), pane);
}

function kernelView(run, chosen) {
  const heading = html('div.card.kernel-heading');
  const figures = html('div.card');
  chosen.follow((kernel) => {
    refill(heading, kernelHeading(run, kernel));
    refill(figures, html('h3', 'Figures'), kernelFacts(run, kernel),
      html('h3', 'Threads of an average core'), threadBars(kernel));
  });
  return html('section', {id: 'kernel', tabindex: -1, 'aria-label': 'The chosen kernel'}, heading,
    html('div.thirds', figures, floorPlanView(run, chosen), rooflineView(run, chosen)),
    listingsView(run, chosen));
}
