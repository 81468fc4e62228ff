// The collectives of a run on several chips, and the loads of the links between them.
'use strict';

const MOST_COLLECTIVE_ROWS = 12;

function shareGauge(label, note, share) {
  return html('div.gauge', html('span.code', label), html('span.note', note), meter(share));
}

function collectivesCard(run) {
  const total = (items, field) => sum(items, (item) => item[field]);
  const kinds = [...groupBy(run.report.collectives, (each) => `${each.operation}, ${each.algorithm}`)]
    .map(([label, alike]) => ({label, launches: total(alike, 'launches'),
      seconds: total(alike, 'cycles') * run.secondsPerCycle}))
    .sort((a, b) => b.seconds - a.seconds);
  const seconds = total(kinds, 'seconds');
  const waiting = total(run.report.collectives, 'waiting_cycles') * run.secondsPerCycle;
  const saved = total(run.report.collectives, 'saved_cycles') * run.secondsPerCycle;
  return card('Collectives',
    html('p', `They take ${formatSeconds(seconds)}, of which ${formatSeconds(waiting)} is spent ` +
      'waiting for other chips.',
    saved > 0 && ` Running them beside products has saved ${formatSeconds(saved)}.`),
    kinds.slice(0, MOST_COLLECTIVE_ROWS).map((kind) => shareGauge(kind.label,
      `${formatSeconds(kind.seconds)} in ${counted(kind.launches, 'call')}`,
      ratio(kind.seconds, seconds))));
}

function linksCard({links, device_seconds}) {
  return card('Links', links.map(({from, to, bytes, busy_seconds}) =>
    shareGauge(`chip ${from} to ${to}`, `${formatBytes(bytes)} in ${formatSeconds(busy_seconds)}`,
      ratio(busy_seconds, device_seconds))));
}

// Python that can be pasted. A name stands in a comment, which only a new line could end.
function shardingsCard({mesh, arguments: chosen}) {
  const lines = chosen.map(({name, shape, spec}) =>
    `    ${spec},  # ${name.replace(/\s/g, ' ')} ${shape}`);
  return card('Chosen shardings',
    html('p', 'The module had none. These are for the leaves of its arguments, in order.'),
    html('pre', {tabindex: 0, style: {'max-height': '320px', overflow: 'auto'}},
      [`mesh = ${mesh}`, 'specs = [', ...lines, ']'].join('\n')));
}

function meshView(run) {
  const {collectives, chosen_shardings} = run.report;
  if (collectives.length === 0 && !chosen_shardings) return null;
  return section('mesh', 'Between the chips',
    'The rest of the page shows the slowest chip. All chips need the same memory.',
    collectives.length > 0 && [collectivesCard(run), linksCard(run.report)],
    chosen_shardings && shardingsCard(chosen_shardings));
}
