// The collectives of a run on several chips, and the loads of the links between them.
'use strict';

const MOST_COLLECTIVE_ROWS = 12;

function shareGauge(label, note, share) {
  return html('div.gauge', html('span.code', label), html('span.note', note), meter(share));
}

function collectivesCard(run) {
  const total = (items, field) => items.reduce((sum, item) => sum + item[field], 0);
  const kinds = [...groupBy(run.report.collectives, (each) => `${each.operation}, ${each.algorithm}`)]
    .map(([label, alike]) => ({label, launches: total(alike, 'launches'),
      seconds: total(alike, 'cycles') * run.secondsPerCycle}))
    .sort((a, b) => b.seconds - a.seconds);
  const seconds = total(kinds, 'seconds');
  const waiting = total(run.report.collectives, 'waiting_cycles') * run.secondsPerCycle;
  return card('Collectives',
    html('p', `They take ${formatSeconds(seconds)}, of which ${formatSeconds(waiting)} is spent ` +
      'waiting for other chips.'),
    kinds.slice(0, MOST_COLLECTIVE_ROWS).map((kind) => shareGauge(kind.label,
      `${formatSeconds(kind.seconds)} in ${counted(kind.launches, 'call')}`,
      ratio(kind.seconds, seconds))));
}

function linksCard({links, device_seconds}) {
  return card('Links', links.map(({from, to, bytes, busy_seconds}) =>
    shareGauge(`chip ${from} to ${to}`, `${formatBytes(bytes)} in ${formatSeconds(busy_seconds)}`,
      ratio(busy_seconds, device_seconds))));
}

function meshView(run) {
  if (run.report.collectives.length === 0) return null;
  return section('mesh', 'Between the chips',
    'The rest of the page shows the slowest chip. All chips need the same memory.',
    collectivesCard(run), linksCard(run.report));
}
