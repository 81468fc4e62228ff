// The page that compares two reports.
'use strict';

// For figures of which less is better.
function changeView(before, after) {
  if (before === after) return html('span.note', 'same');
  const text = before > 0 ? signed(after / before - 1, formatPercent) : 'new';
  return html(after < before ? 'b.good' : 'b.bad', text);
}

function speedChange(before, after) {
  if (before.report.failure || after.report.failure) return ['bad', 'A run failed'];
  if ([before, after].some((run) => run.seconds === 0 || !run.hasTotal)) {
    return ['neutral', 'No time to compare'];
  }
  if (before.seconds === after.seconds) return ['plain', 'The same time'];
  const factor = Math.max(before.seconds / after.seconds, after.seconds / before.seconds);
  const amount = factor < 1.01 ? formatPercent(factor - 1) : `${factor.toFixed(2)}×`;
  if (after.seconds < before.seconds) return ['good', `${amount} faster`];
  return ['bad', `${amount} slower`];
}

function sideCard(title, run, other) {
  const {report, platform} = run;
  const own = report.flags.filter((flag) => !other.report.flags.includes(flag));
  const {comparison, failure} = report;
  return html('div.card.answer', html('h2', title),
    html('p.headline', failure ? 'Failed' : run.timeView()),
    html('p', report.module, platform && ` on ${platform}`, flagList(own)),
    failure ? html('pre.note', failure.message) :
      comparison && html('p.note', `${capitalized(comparison.verdict)}: ${comparison.detail}`));
}

function totalsCard(before, after) {
  const rows = [
    ['Device time', (report) => report.device_seconds, formatSeconds],
    ['Roofline', (report) => report.roofline_seconds, formatSeconds],
    ['DRAM traffic', (report) => report.dram_bytes, formatBytes],
    ['NoC traffic', (report) => report.noc_bytes, formatBytes],
    ['Peak L1 of one core', (report) => report.peak_l1_bytes, formatBytes],
    ['Peak DRAM', (report) => report.peak_dram_bytes, formatBytes],
    ['Kernels', (report) => report.kernels.length, formatCount],
    ['Instructions on the host', (report) => report.host_instructions.length, formatCount],
    ['Liberties', (report) => report.liberties.length, formatCount],
  ].map(([name, value, format]) => {
    const [old, now] = [value(before.report), value(after.report)];
    const shown = (figure) => (figure === null ? 'unknown' : format(figure));
    return [name, shown(old), shown(now), old === null || now === null ? '' : changeView(old, now)];
  });
  return card('Totals', plainTable(changeColumns(''), rows));
}

const changeColumns = (first) =>
  [{title: first}, ...['Before', 'After', 'Change'].map((title) => ({title, numeric: true}))];

const secondsChange = (change) =>
  html(change < 0 ? 'b.good' : change > 0 ? 'b.bad' : 'span.note', signed(change, formatSeconds));

function causesCard(before, after) {
  const [old, now] = [secondsByCause(before.kernels), secondsByCause(after.kernels)];
  const whole = Math.max(before.seconds, after.seconds);
  const causes = [...new Set([...old.keys(), ...now.keys()])];
  const inOrder = (byCause) => new Map(causes.map((cause) => [cause, byCause.get(cause) ?? 0]));
  const [from, to] = [inOrder(old), inOrder(now)];
  return card('Where the time goes',
    html('div.paired', 'Before', causeBar(from, whole), 'After', causeBar(to, whole)),
    plainTable(changeColumns(''), causes.map((cause) => [
      causeLabel(cause), formatSeconds(from.get(cause)), formatSeconds(to.get(cause)),
      secondsChange(to.get(cause) - from.get(cause))])));
}

function pairsTable(before, after, pairs) {
  const items = pairs.map((pair) => {
    const old = pair.before.map((k) => before.kernels[k]);
    const now = pair.after.map((k) => after.kernels[k]);
    // Where kernels were merged or split, the whole one names the row.
    const [{name, operation, layer}] =
      now.length === 0 || (old.length === 1 && now.length > 1) ? old : now;
    return {name, operation, layer, old, now, what: pair.what};
  });
  const seconds = (side) => (rows) => sum(rows.flatMap((row) => row[side]), (k) => k.seconds);
  const change = (rows) => seconds('now')(rows) - seconds('old')(rows);
  const time = (title, side) => ({
    title, width: '72px', numeric: true, value: seconds(side),
    show: (value) => (value > 0 ? formatSeconds(value) : '–'),
  });
  const columns = [
    {...textColumn('Operation', 'auto', (item) => item.operation), needs: 'wide'},
    time('Before', 'old'),
    time('After', 'now'),
    {
      title: 'Change', hint: 'Sorts by size, whichever the direction', width: 'var(--share-width)',
      numeric: true, value: (rows) => Math.abs(change(rows)),
      show: (size, rows, most) => html('span.share.change', secondsChange(change(rows)),
        meter(ratio(size, most), change(rows) < 0 ? 'var(--green)' : 'var(--red)')),
    },
    {
      title: 'What changed', width: '28%', value: (rows) => common(rows, (row) => row.what),
      show: (what) => html('span', {title: what}, what), needs: 'medium',
    },
  ];
  return new TreeTable({
    noun: 'kernel',
    items,
    columns,
    sortBy: 'Change',
    textOf: ({old, now, what}) => [...[...old, ...now].map(searchTextOf), what].join('\n'),
    chosen: new Observable(null),
  }).element;
}

function showComparison(data) {
  const [before, after] = [new Run(data.before), new Run(data.after)];
  const [tone, headline] = speedChange(before, after);
  const shared = data.before.flags.filter((flag) => data.after.flags.includes(flag));
  // The figures of a run that ended early would pass for a change.
  const areWhole = !data.before.failure && !data.after.failure;
  showPage({
    title: [...new Set([data.before.module, data.after.module])].join(' and '),
    subtitle: ['two runs compared', shared.length > 0 && [', both with', flagList(shared)]],
    links: [['totals', 'Totals'], ['kernels', 'Kernels']],
    content: [
      html('div.thirds', {id: 'answers'},
        sideCard('Before', before, after), sideCard('After', after, before),
        html('div.card.answer', html('h2', 'Change'), html(`p.headline.${tone}`, headline),
          html('p.note', 'Device times are simulated.'))),
      areWhole && section('totals', 'What changed', '',
        html('div.halves', totalsCard(before, after), causesCard(before, after))),
      areWhole && data.pairs.length > 0 && section('kernels', 'Kernels',
        'Paired by where they come from in the source. Those that were merged share a row.',
        card('', pairsTable(before, after, data.pairs))),
    ],
  });
}

showComparison(pageData());
