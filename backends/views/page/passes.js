// What each pass changed.
'use strict';

// The largest counts, and the rest on request.
function countChips(counts, describe) {
  const SHOWN = 6;
  const chips = [...counts].sort((a, b) => Math.abs(b.count) - Math.abs(a.count)).map(describe);
  const box = html('div.chips', {tabindex: -1}, chips.slice(0, SHOWN));
  const showAll = () => refill(box, chips).focus();
  return populate(box, [], [chips.length > SHOWN &&
    linkButton(`${chips.length - SHOWN} more`, showAll)]);
}

function passesView({passes, instructions_read: before}) {
  if (passes.length === 0) return null;
  const growth = (pass) => sum(pass.opcodes, ({count}) => count);
  const idle = passes.filter((pass) => pass.changing_runs === 0);
  const columns = [
    {title: 'Pass'}, {title: 'Host time', numeric: true},
    {title: 'Runs that changed', numeric: true}, {title: 'Instructions', numeric: true},
    {title: 'Added and removed'}, {title: 'Rewrites'}];
  const rows = passes.filter((pass) => pass.changing_runs > 0).map((pass) => [
    html('b.whole', pass.name), formatSeconds(pass.seconds),
    `${pass.changing_runs} of ${pass.runs}`, signed(growth(pass), formatCount),
    countChips(pass.opcodes, ({name, count}) =>
      html('span.chip',
        html(count > 0 ? 'b.added' : 'b.removed', signed(count, formatCount)), name)),
    countChips(pass.rewrites, ({name, count}) =>
      html('span.chip', html('b', formatCount(count)), name)),
  ]);
  return section('passes', 'Passes',
    `${counted(before, 'instruction')} became ${formatCount(before + sum(passes, growth))}, ` +
      'counting those inside fusions.',
    card('', rows.length > 0 && plainTable(columns, rows), idle.length > 0 &&
      html('p.note', `Changed nothing: ${idle.map((pass) => pass.name).join(', ')}.`)));
}
